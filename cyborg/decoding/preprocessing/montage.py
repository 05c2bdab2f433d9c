"""Where a seat's electrodes are among its stream's columns."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from cyborg.arrays import Flags
from cyborg.protocol.rig import BIOSEMI_RANGE_MV


@dataclass(frozen=True)
class Montage:
    """Which columns of a stream are scalp, earlobes and eyes.

    An epoch's rows are the `scalp` columns, then those `eyes` that are not among them.
    """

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
    reference: tuple[str, ...] = ()
    """The sites whose mean the epochs are against. None, for earlobes or an unknown place."""
    range_mv: float = BIOSEMI_RANGE_MV
    biosemi: bool = False
    """Whether offsets tell of the electrodes' contact, and CMS and DRL stand for the reference."""

    def among(self, names: Collection[str]) -> Flags:
        """Return (columns,): which of them have one of these names."""
        return np.array([name in names for name in self.channel_names], bool)

    def named(self, flags: Flags) -> tuple[str, ...]:
        return tuple(name for name, flag in zip(self.channel_names, flags, strict=True) if flag)

    @property
    def channel_names(self) -> tuple[str, ...]:
        """`names`, or numbers where it has none."""
        return self.names or tuple(f"channel {column + 1}" for column in self.columns)

    @property
    def columns(self) -> tuple[int, ...]:
        """All that are used: the rows, then the earlobes."""
        return (*self.rows, *self.earlobes)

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
