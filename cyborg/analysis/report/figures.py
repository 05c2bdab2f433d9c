"""The report's figures. Each is drawn only from the table that its caption names."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cyborg.analysis.groups.curves import MEASURES
from cyborg.analysis.report import drawing
from cyborg.analysis.report.drawing import BLACK, BLUE, GREY, RED, label
from cyborg.protocol.analysis import PEOPLE
from cyborg.record.state.trial import JOINT

_MOST_NUMBERED, _MOST_TICKS, _MOST_PANELS = 14, 5, 3
_COLOURS = (BLUE, RED, drawing.GREEN, drawing.ORANGE, drawing.PURPLE, GREY)


@dataclass(frozen=True)
class Figures:
    """Each method draws the figure of its name, and sets its height."""

    rule: str
    """The main one."""
    rule_label: Callable[[str], str]
    measure: str
    """The words for the first contrast's outcome, with its unit."""
    scale: int

    def groups(self, figure: Figure, table: pd.DataFrame) -> None:
        measures = [name for name in MEASURES if table[name].notna().any()]
        panels = drawing.panels(figure, len(measures), 3.1)
        for axes, measure in zip(panels, measures, strict=True):
            self._curves(axes, table, measure)
            axes.set_title(f"{measure.title()}, %")
        drawing.legend(figure, panels[0])

    def groups_by(self, figure: Figure, table: pd.DataFrame) -> None:
        levels = table.groupby("level", sort=False)
        panels = drawing.panels(figure, len(levels), 2.4, across=3, sharey=True)
        for axes, (level, own) in zip(panels, levels, strict=True):
            self._curves(axes, own, "accuracy")
            axes.set_title(label(level or "(empty)"))
        panels[0].set_ylabel("Accuracy, %")
        drawing.legend(figure, panels[0])

    def _curves(self, axes: Axes, table: pd.DataFrame, measure: str) -> None:
        """Sizes that share under half of the scenes are not drawn."""
        most = table["scenes"][table["size"] > 1].max()
        table = table[~(2 * table["scenes"] < most)]
        for rule, own in table.groupby("rule", sort=False):
            style = drawing.look(rule)
            axes.plot(own["size"], 100 * own[measure], label=label(self.rule_label(rule)), **style)
            if rule in ("majority", self.rule):
                ends = (100 * own[f"{measure}_{end}"] for end in ("low", "high"))
                axes.fill_between(own["size"], *ends, color=style["color"], alpha=0.12, linewidth=0)
        axes.grid(axis="y")
        axes.set_xlabel("People in the group")
        drawing.whole_numbers(axes)
        if table["size"].nunique() <= _MOST_TICKS:
            axes.set_xticks(table["size"].unique())

    def conditions(self, figure: Figure, table: pd.DataFrame) -> None:
        (axes,), sides = drawing.panels(figure, 1, 1.9), list(table["condition"].unique())
        values = self.scale * table.pivot(index="unit", columns="condition", values="value")[sides]
        # Each unit has a height of its own, so that equal values do not hide each other.
        heights = np.arange(len(sides))[:, None] + np.linspace(-0.25, 0.25, len(values))
        axes.plot(values.T, heights, "o-", color=drawing.SKY, linewidth=0.4, markersize=3)
        axes.plot(values.mean(), range(len(sides)), "|", color=BLACK, ms=26, mew=2)
        drawing.rows_named(axes, [self.rule_label(side).replace("_", " ") for side in sides])
        axes.set_xlabel(self.measure)

    def slopes(self, figure: Figure, table: pd.DataFrame) -> None:
        (axes,), table = drawing.panels(figure, 1, 2.4), table.sort_values("similarity")
        axes.plot(
            table["similarity"], table["benefit"], "o", color=BLUE, alpha=0.8, label="observed"
        )
        axes.plot(table["similarity"], table["predicted_benefit"], color=RED, label="predicted")
        axes.axhline(1, color=GREY, linestyle=":", linewidth=1)
        axes.set(xlabel="The least sensitive member's slope over the best's", ylabel="Benefit")
        drawing.legend(figure, axes)

    def by_scene(self, figure: Figure, table: pd.DataFrame) -> None:
        columns = list(table.groupby("column", sort=False))[:_MOST_PANELS]
        panels = drawing.panels(figure, len(columns), 2.8, sharey=True)
        group = JOINT if (table["of"] == JOINT).any() else self.rule
        for axes, (column, own) in zip(panels, columns, strict=True):
            numeric = not isinstance(own["level"].iloc[0], str)
            for number, (condition, lines) in enumerate(
                own.sort_values("level").groupby("condition")
            ):
                for of, (marker, dashes) in {PEOPLE: ("o", "-"), group: ("s", "--")}.items():
                    if len(line := lines[lines["of"] == of]):
                        axes.plot(
                            list(line["level"].map(float if numeric else label)),
                            100 * line["accuracy"],
                            marker + (dashes if numeric else ""),
                            color=_COLOURS[number % len(_COLOURS)],
                            label=", ".join(
                                map(label, filter(None, (self.rule_label(of), condition)))
                            ),
                        )
            axes.set_xlabel(label(column))
            axes.tick_params(axis="x", labelrotation=0 if numeric else 30)
            axes.grid(axis="y")
        panels[0].set_ylabel("Accuracy, %")
        drawing.legend(figure, panels[0], 4)

    def hamming(self, figure: Figure, table: pd.DataFrame) -> None:
        names = [table["first"].iloc[0], *table["second"][: int(np.sqrt(2 * len(table)))]]
        values = np.full((len(names),) * 2, np.nan)
        above = np.triu_indices(len(names), 1)
        values[above] = values.T[above] = 100 * table["hamming"]
        (axes,) = drawing.panels(figure, 1, min(3.6, 1.6 + 0.14 * len(names)))
        top = max(50, np.nanmax(values, initial=0))
        picture = axes.imshow(
            values, "Blues", vmin=0, vmax=top, interpolation="none", aspect="auto"
        )
        drawing.rows_named(axes, names)
        axes.set_xticks(
            axes.get_yticks(), [t.get_text() for t in axes.get_yticklabels()], rotation=90
        )
        axes.tick_params(length=0, labelsize=7 if len(names) < 20 else 5)
        axes.grid(False)
        axes.spines[:].set_visible(False)
        if len(names) > _MOST_NUMBERED:
            figure.colorbar(picture, label="%", shrink=0.7)
            return
        for row, column in np.argwhere(np.isfinite(values)):
            ink = "white" if values[row, column] > 0.6 * top else BLACK
            axes.text(
                column, row, f"{values[row, column]:.0f}", ha="center", va="center", color=ink
            )

    def confidence(self, figure: Figure, table: pd.DataFrame) -> None:
        sources = table.groupby("source", sort=False)
        panels = drawing.panels(figure, len(sources), 2.2)
        for axes, (source, bins) in zip(panels, sources, strict=True):
            edges = [*bins["from"], bins["to"].iloc[-1]]
            for side, colour, dashes in (("wrong", RED, "--"), ("right", BLUE, "-")):
                shares = 100 * bins[side] / max(1, bins[side].sum())
                axes.stairs(shares, edges, fill=True, color=colour, alpha=0.13)
                axes.stairs(
                    shares, edges, color=colour, linestyle=dashes, linewidth=1.2, label=side
                )
            axes.set(title=label(source), xlabel="Confidence")
        panels[0].set_ylabel("Share of those answers, %")
        drawing.legend(figure, panels[0])

    def calibration(self, figure: Figure, table: pd.DataFrame) -> None:
        claims = table.groupby(["source", "outcome", "probability"], sort=False)
        panels = drawing.panels(figure, len(claims), 2.1, across=4)
        for axes, ((source, outcome, probability), bins) in zip(panels, claims, strict=True):
            axes.vlines(bins["stated"], bins["observed_low"], bins["observed_high"], BLUE, lw=0.7)
            axes.plot(bins["stated"], bins["observed"], "o-", color=BLUE, markersize=3)
            axes.set(title=label(source), ylim=(-0.03, 1.03), yticks=[0, 0.5, 1], box_aspect=1)
            axes.set(xlabel="Rating, on its own scale", ylabel=f"Share {label(outcome)}")
            if probability:
                axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
                axes.set(xlabel="Stated probability", xlim=(-0.03, 1.03), xticks=[0, 0.5, 1])
