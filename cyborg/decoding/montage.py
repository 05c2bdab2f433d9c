"""Where a seat's electrodes are among its stream's columns."""

from collections.abc import Collection
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Montage:
    """An epoch's rows are the `scalp` columns, then those `eyes` that are not among them."""

    rate_hz: float
    scalp: tuple[int, ...]
    earlobes: tuple[int, ...]
    eyes: tuple[int, ...]
    gap_s: float = 0.05
    names: tuple[str, ...] = ()
    """Of the rows, then of the earlobes. A scalp channel's name is its site."""
    microvolts: float = 1.0
    """In one unit of the samples."""
    scene_lag_s: float = 0.0
    """From a scene's marker to the sample that was taken as it lit up."""
    click_lag_s: float = 0.0

    def without(self, bad: Collection[str]) -> "Montage":
        """Return the montage with no bad earlobe in its reference. The rows stay."""
        named = dict(zip(self.earlobes, self.names[len(self.rows) :], strict=False))
        kept = tuple(column for column in self.earlobes if named.get(column) not in bad)
        names = (*self.names[: len(self.rows)], *(named[c] for c in kept if c in named))
        return replace(self, earlobes=kept, names=names)

    @property
    def rows(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys((*self.scalp, *self.eyes)))

    @property
    def row_sites(self) -> tuple[str, ...]:
        sites = self.names[: len(self.scalp)] or ("unknown",) * len(self.scalp)
        return sites + ("",) * (len(self.rows) - len(sites))

    @property
    def eye_rows(self) -> tuple[int, ...]:
        return tuple(self.rows.index(column) for column in self.eyes)
