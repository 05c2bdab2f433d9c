"""What all figures share: the page's width, colours that everyone can tell apart, and SVG."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

# Okabe and Ito's palette. Markers and dashes differ too, for print in grey.
BLUE, SKY, GREEN, ORANGE = "#0072b2", "#56b4e9", "#009e73", "#e69f00"
RED, PURPLE, GREY, BLACK = "#d55e00", "#cc79a7", "#808080", "#1b1f24"
_LOOKS = {
    "majority": (RED, "o"),
    "bci": (BLUE, "s"),
    "majority_resnet": (GREEN, "^"),
    "bci_resnet": (ORANGE, "D"),
    "paired": (SKY, "v"),
    "reported": (PURPLE, "P"),
    "bayes": (BLACK, "*"),
}
_WIDTH_IN = 7.2
_LONGEST_LABEL = 22
MOST_LABELS = 32
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "axes.titlesize": 8.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e8eb",
    "grid.linewidth": 0.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0.8,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "cyborg",
    "text.parse_math": False,  # a name with dollar signs is no formula
}


def drawn(data: str, draw: Callable[[Figure], None]) -> bytes:
    """Return the SVG, which names its data. No user's settings of matplotlib have a say."""
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)
        # Text stays text, so it is the reader's fonts that need the glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((_WIDTH_IN, 1), layout="constrained")
        draw(figure)
        corner = {"x": 0.995, "ha": "right", "size": 6.5, "color": GREY}
        figure.suptitle(f"Data: {data}", **corner)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def panels(
    figure: Figure, count: int, height_in: float, across: int | None = None, **options: Any
) -> list[Axes]:
    """Return so many panels, in rows of `across` that are each this high."""
    across = min(across or count, count)
    down = -(-count // across)
    figure.set_figheight(height_in * down)
    grid = list(figure.subplots(down, across, squeeze=False, **options).ravel())
    for spare in grid[count:]:
        spare.remove()
    return grid[:count]


def label(text: str) -> str:
    """Return a user's text, cut to fit, and without what XML cannot hold."""
    text = "".join(each if each.isprintable() else " " for each in text)
    half = _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[: half - 1]}\u2026{text[-half:]}"


def look(rule: str) -> dict[str, Any]:
    """A lab's own rule is grey, with a marker that follows from its name."""
    colour, marker = _LOOKS.get(rule, (GREY, "X<>hp"[sum(rule.encode()) % 5]))
    return {"color": colour, "marker": marker, "markersize": 6 if marker == "*" else 4}


def whole_numbers(axes: Axes) -> None:
    """Keep the ticks of the x axis on whole numbers."""
    axes.xaxis.set_major_locator(
        MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    )


def legend(figure: Figure, axes: Axes, columns: int = 5) -> None:
    """Put one panel's legend below the whole figure."""
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=columns)


def rows_named(axes: Axes, names: Sequence[str]) -> None:
    """Name the rows from the top down, unless they are too many to read."""
    few = len(names) <= MOST_LABELS
    axes.set_yticks(range(len(names) * few), [label(name) for name in names] * few)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
