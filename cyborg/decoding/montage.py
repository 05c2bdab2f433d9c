"""Where a seat's electrodes are among its stream's columns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Montage:
    """An epoch's rows are the `scalp` columns, then those `eyes` that are not among them."""

    rate_hz: float
    scalp: tuple[int, ...]
    earlobes: tuple[int, ...]
    eyes: tuple[int, ...]
    gap_s: float = 0.05

    @property
    def rows(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys((*self.scalp, *self.eyes)))

    @property
    def eye_rows(self) -> tuple[int, ...]:
        return tuple(self.rows.index(column) for column in self.eyes)
