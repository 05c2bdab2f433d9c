"""The figures of the EEG: its averages, and maps of the scalp."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.contour import QuadContourSet
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import AutoMinorLocator, MaxNLocator
from scipy.interpolate import RBFInterpolator

from cyborg.analysis.eeg.averages import WAVE
from cyborg.analysis.report import drawing
from cyborg.arrays import Floats
from cyborg.decoding.physiology import places

_SITES = (
    "fcz",
    "cz",
    "pz",
    "cpz",
    "fz",
)  # fixed in advance, by where an error's waves are expected
_FEWEST_PLACED = 8
_UV = "\N{MICRO SIGN}V"


def averages(figure: Figure, table: pd.DataFrame) -> None:
    """Draw the average potentials after right and wrong answers, at up to three sites."""
    sites = {site.lower(): own for site, own in table.groupby("site", sort=False)}
    chosen = [sites[site] for site in dict.fromkeys([*_SITES, *sites]) if site in sites][:3]
    panels = drawing.panels(figure, len(chosen), 2.5, sharey=True)
    for axes, own in zip(panels, chosen, strict=True):
        times_ms = own["time_ms"]
        for side, colour, dashes in (("wrong", drawing.RED, "--"), ("right", drawing.BLUE, "-")):
            mean, error = own[f"{side}_uv"], own[f"{side}_se_uv"]
            axes.plot(times_ms, mean, dashes, color=colour, lw=1.4, label=side)
            axes.fill_between(times_ms, mean - error, mean + error, fc=colour, alpha=0.15)
        difference = own["wrong_uv"] - own["right_uv"]
        axes.plot(times_ms, difference, color=drawing.BLACK, lw=0.5, label="wrong less right")
        for line in (axes.axhline, axes.axvline):
            line(0, color=drawing.GREY, linewidth=0.5, zorder=0)
        axes.set(title=drawing.label(own["site"].iloc[0]), xmargin=0, xlabel="ms")
        axes.locator_params(axis="x", nbins=7, steps=[1, 2, 2.5, 5, 10])
        axes.tick_params(axis="x", labelsize=6.5)
        axes.xaxis.set_minor_locator(AutoMinorLocator())
    panels[0].set_ylabel(_UV)
    drawing.legend(figure, panels[0])


def scalp_maps(figure: Figure, table: pd.DataFrame) -> None:
    """Draw the potentials after right and wrong answers over the scalp, for each span of time."""
    sides = {"Wrong": "wrong_uv", "Right": "right_uv", "Wrong less right": "difference_uv"}
    maps = {
        f"{side}, {begin} to {end} ms": own.set_index("site")[column]
        for (begin, end), own in table.groupby(["from_ms", "to_ms"])
        for side, column in sides.items()
    }
    _heads(figure, maps, len(sides), _UV)


def patterns(figure: Figure, table: pd.DataFrame) -> None:
    """Draw the scalp pattern of each feature that the decoders used."""
    maps = {
        f"Wave at {own['time_ms'].iloc[0]:.0f} ms" if feature == WAVE else f"Power {feature}": (
            own.set_index("site")["correlation"]
        )
        for feature, own in table.groupby("feature", sort=False)
    }
    _heads(figure, maps, len(maps), "Correlation")


def mappable(table: pd.DataFrame) -> pd.DataFrame:
    """Return the rows whose site has a place on the head, if those are enough for a map."""
    placed = table[np.isfinite(flattened(list(table["site"]))).all(axis=1)] if len(table) else table
    return placed if placed["site"].nunique() >= _FEWEST_PLACED else table[:0]


def _heads(figure: Figure, maps: Mapping[str, pd.Series], across: int, unit: str) -> None:
    panels = drawing.panels(figure, len(maps), 1.9, across=across)
    limit = max(1e-3, *(values.abs().max() for values in maps.values()))
    for axes, (title, values) in zip(panels, maps.items(), strict=True):
        filled = _head(axes, flattened(list(values.index)), values.to_numpy(), limit)
        axes.set_title(title, loc="center")
    ticks = MaxNLocator(6, steps=[1, 2, 5, 10], symmetric=True)
    figure.colorbar(filled, ax=panels, label=unit, shrink=0.6, ticks=ticks)


def flattened(sites: Sequence[str]) -> Floats:
    """Return (sites, 2), seen from above: the distance from the middle is the angle from Cz."""
    front, back, left, right, top = places(("Fpz", "Oz", "T7", "T8", "Cz"))
    middle = (front + back + left + right) / 4
    axes = np.array([(right - left) / 2, (front - back) / 2, top - middle])
    x, y, z = np.linalg.solve(axes.T, (places(sites) - middle).T)
    radius = np.arctan2(np.hypot(x, y), z) / (np.pi / 2)
    return np.column_stack([radius * np.cos(np.arctan2(y, x)), radius * np.sin(np.arctan2(y, x))])


def _head(axes: Axes, flat: Floats, values: Floats, limit: float) -> QuadContourSet:
    reach = max(1.0, float(np.linalg.norm(flat, axis=1).max())) + 0.04
    steps = np.linspace(-reach, reach, 48)
    grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    # A little smoothing, since two names such as T3 and T7 can share a place.
    field = RBFInterpolator(flat, values, smoothing=1e-6, kernel="linear")(grid).reshape(48, 48)
    levels = np.linspace(-limit, limit, 16)
    filled = axes.contourf(steps, steps, field.clip(-limit, limit), levels, cmap="RdBu_r")
    filled.set_clip_path(Circle((0, 0), reach, transform=axes.transData))
    axes.add_patch(Circle((0, 0), reach, fill=False, color=drawing.BLACK, linewidth=0.8))
    nose = reach * np.array([[-0.12, 0, 0.12], [0.993, 1.12, 0.993]])
    axes.plot(*nose, color=drawing.BLACK, linewidth=0.8)
    axes.plot(*flat.T, ".", color=drawing.BLACK, markersize=1.3)
    axes.set(aspect="equal", xlim=(-1.03 * reach, 1.03 * reach), ylim=(-1.03 * reach, 1.14 * reach))
    axes.set_axis_off()
    return filled
