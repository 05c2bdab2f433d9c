"""The table and the plot of `power`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from cyborg.analysis.power.estimate import WANTED_POWER, Studies
from cyborg.analysis.report import drawing
from cyborg.util.errors import refusal
from cyborg.util.files.drafts import result_file, starts_with

_HEADER, _DATA = "groups,trials,power,low,high", "studies simulated by cyborg power"


@contextmanager
def power_files(out: Path | None, found: Sequence[Studies], sizes: Sequence[int]) -> Iterator[None]:
    """Refuse a place that will not do, and at the end write what has been put into `found`."""
    if out is None:
        yield
        return
    if out.suffix.lower() != ".csv":
        raise refusal("name a .csv file with --out; the plot goes beside it", out)
    with (
        result_file(out, starts_with(_HEADER)) as table,
        result_file(
            out.with_suffix(".svg"), lambda old: _DATA.encode() in old.read_bytes()
        ) as plot,
    ):
        yield
        rows = [asdict(studies.curve[size - 1]) for studies in found for size in sizes]
        pd.DataFrame(rows).to_csv(table, index=False, float_format="%.4f", lineterminator="\n")
        plot.write_bytes(drawing.drawn(_DATA, lambda figure: _draw(figure, found)))


def _draw(figure: Figure, found: Sequence[Studies]) -> None:
    (axes,) = drawing.panels(figure, 1, 3.2)
    for studies in found:
        curve = pd.DataFrame(map(asdict, studies.curve))
        groups = curve["groups"]
        (line,) = axes.plot(groups, 100 * curve["power"], "o-", label=f"{studies.trials} trials")
        axes.fill_between(
            groups,
            100 * curve["low"],
            100 * curve["high"],
            color=line.get_color(),
            alpha=0.15,
            lw=0,
        )
    axes.axhline(100 * WANTED_POWER, color=drawing.GREY, linestyle=":", label=f"{WANTED_POWER:.0%}")
    axes.set(xlabel="Groups", ylabel="Studies that find the effect, %", ylim=(0, 101))
    axes.grid(axis="y")
    drawing.whole_numbers(axes)
    drawing.legend(figure, axes)
