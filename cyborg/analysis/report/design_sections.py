"""Short sections on second answers, advice, the best member, graded scenes and metacognition."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import pandas as pd
from matplotlib.figure import Figure as Canvas

from cyborg.analysis.contrasts.answers import Answers
from cyborg.analysis.designs.advice_taking import following, second_answers
from cyborg.analysis.designs.group_and_members import against_best_member, metacognition
from cyborg.analysis.designs.scene_columns import by_scene_columns
from cyborg.analysis.designs.summaries import Row
from cyborg.analysis.report import drawing, words
from cyborg.analysis.report.document import Data, Figure, Part, Section, Table
from cyborg.protocol.analysis import PEOPLE
from cyborg.state.trial import JOINT

_MOST_PANELS = 3
_COLOURS = (drawing.BLUE, drawing.RED, drawing.GREEN, drawing.ORANGE, drawing.PURPLE, drawing.GREY)
_STAGES = {
    1: "Stage 1 is advice before any answer, so it includes what people would have said anyway. "
    "The row \u201ceither\u201d does not: it is how much more often an answer was given when it "
    "was advised than when the other was.",
    2: "Stage 2 counts only advice against the first answer.",
}
_Cell = Callable[[Row], str]


def _percent(name: str, row: Row) -> str:
    return words.number(100 * row[name], 1)


def _with_interval(name: str, row: Row) -> str:
    scale, digits = (1, 2) if name == "auc" else (100, 1)
    low, high = (words.number(scale * row[end], digits) for end in ("low", "high"))
    value = words.number(scale * row[name], digits, "+" * (name == "difference"))
    return value if math.isnan(row["low"]) else f"{value} ({low} to {high})"


_DIFFERENCE: dict[str, _Cell] = {
    "Difference, points": partial(_with_interval, "difference"),
    "p": lambda row: words.p_value(row["p"]),
}


def _table(
    name: str, caption: str, rows: Sequence[Row], unit: str, rule: str, labels: Sequence[str],
    cells: Mapping[str, _Cell],
) -> Iterator[Table]:  # fmt: skip
    """The page shows the people and the rule that spoke for the group, and the file all rules."""
    labels = ["condition"] * any(row["condition"] for row in rows) + list(labels)
    shown = [
        {label.title(): str(row[label]) for label in labels}
        | {title: cell(row) for title, cell in cells.items()}
        | {f"{unit.title()}s": str(row["n"])}
        for row in rows
        if row.get("of", PEOPLE) in (PEOPLE, JOINT, rule)
    ]
    if shown:
        caption += f" Means over {unit}s, with 95% intervals where there are three or more."
        yield Table(caption, shown, Data(name, rows), len(labels))


def design_sections(answers: Answers, rule: str, by: str | None, data: str) -> Iterator[Section]:
    """Yield those for which there are data. `by` is a manifest's column to show in any case."""
    table = partial(_table, unit=answers.unit, rule=rule)
    followed = following(answers)
    advice = [
        *table(
            "second_answers",
            "Accuracy of the first answer and the last. Whoever was not asked again keeps theirs.",
            second_answers(answers),
            labels=["of"],
            cells={f"{n.title()}, %": partial(_percent, n) for n in ("switched", "first", "last")}
            | _DIFFERENCE,
        ),
        *table(
            "following",
            " ".join(
                ["How often people answered as most of the others' opinions did."]
                + [_STAGES[stage] for stage in sorted({row["stage"] for row in followed})]
            ),
            followed,
            labels=["stage", "advice"],
            cells={
                "Followed, %": partial(_with_interval, "followed"),
                "Answers": lambda row: f"{row['trials']:,}",
            },
        ),
    ]
    best = table(
        "best_member",
        "The group's last decisions against its best member's first answers. The best on the odd "
        "trials is scored on the even ones, and the reverse. The best in hindsight was partly "
        "lucky, so that figure is too high; with few trials the other can miss the truly best.",
        against_best_member(answers),
        labels=["of", "among"],
        cells={
            "Group, %": partial(_percent, "accuracy"),
            "Best, %": partial(_percent, "best"),
            "In hindsight, %": partial(_percent, "best_in_hindsight"),
        }
        | _DIFFERENCE,
    )
    knowing = table(
        "metacognition",
        "How well confidence knows right from wrong: the chance that a right answer was surer than "
        "a wrong one, by the same person on the same button. 0.5 is chance.",
        metacognition(answers),
        labels=["measure"],
        cells={"AUC": partial(_with_interval, "auc")},
    )
    joint = bool((answers.rows["of"] == JOINT).any())
    sections: list[tuple[str, Sequence[Part], bool]] = [
        ("Advice and second answers", advice, False),
        ("The group against its best member", list(best), not joint),
        (
            "Accuracy by kind of scene",
            list(_curves(by_scene_columns(answers, by), rule, data)),
            not joint,
        ),
        ("Knowing right from wrong", list(knowing), True),
    ]
    for title, parts, folded in sections:
        if parts:
            yield Section(title, parts, "exploratory, as recorded", folded)


def _curves(rows: Sequence[Row], rule: str, data: str) -> Iterator[Figure]:
    if not rows:
        return
    table = pd.DataFrame(rows)
    columns = list(table["column"].unique())

    def draw(figure: Canvas) -> None:
        panels = drawing.panels(figure, len(columns[:_MOST_PANELS]), sharey=True)
        for axes, column in zip(panels, columns, strict=False):
            own = table[table["column"] == column].sort_values("level")
            numeric = isinstance(own["level"].iloc[0], float)
            for n, (condition, lines) in enumerate(own.groupby("condition")):
                for of, marker in {PEOPLE: "o", JOINT: "D", rule: "s"}.items():
                    if len(line := lines[lines["of"] == of]):
                        levels = list(line["level"].map(float if numeric else drawing.label))
                        style = "-" if of == PEOPLE else "--"
                        axes.plot(
                            levels,
                            100 * line["accuracy"],
                            marker + style * numeric,
                            color=_COLOURS[n % len(_COLOURS)],
                            label=drawing.label(of)
                            + f", {drawing.label(condition)}" * bool(condition),
                        )
            axes.set_xlabel(drawing.label(column))
            axes.tick_params(axis="x", labelrotation=0 if numeric else 30)
            axes.grid(axis="y")
        panels[0].set_ylabel("Accuracy, %")
        drawing.legend(figure, panels[0], 4)

    caption = (
        "Accuracy of the last answers against the manifest's columns. The file has intervals, "
        f"every rule, and these columns: {words.listed(columns)}."
    )
    yield Figure("by_scene", caption, drawing.drawn(data, 2.8, draw), Data("by_scene", rows))
