"""Which of a recording's streams share a clock, and where a clock went back."""

from collections.abc import Sequence

import numpy as np

from cyborg.arrays import Floats
from cyborg.exchange.recordings.track import Track

_APART_S, _SLIGHT_S = 60.0, 0.5
_UNIX_S = 1e9  # no PC has been on for thirty years


def clock_origins(stamps: Sequence[Floats]) -> list[float]:
    """Return for each stream the earliest stamp of those that run at the same time as it does."""
    origins, origin, reach = [0.0] * len(stamps), 0.0, -np.inf
    for index in sorted(range(len(stamps)), key=lambda index: stamps[index].min()):
        if (begin := float(stamps[index].min())) > reach + _APART_S:
            origin = begin
        origins[index], reach = origin, max(reach, float(stamps[index].max()))
    return origins


def other_clocks(tracks: Sequence[Track]) -> str | None:
    """Name the streams by their clocks, if they have several."""
    names: dict[float, dict[str, None]] = {}
    for track in tracks:
        names.setdefault(track.clock_s, {})[track.name] = None
    if len(names) < 2:
        return None
    listed = "; ".join(
        f"{', '.join(own)} from {start_s:,.0f} s" + (" (Unix time)" if start_s > _UNIX_S else "")
        for start_s, own in names.items()
    )
    return f"the streams are on different clocks, or did not run together: {listed}"


def step_back(track: Track) -> str | None:
    """Say where a stream's clock went back so far that a time no longer names one sample."""
    for gap in track.gaps:
        if gap.lost_s is not None and gap.lost_s < -_SLIGHT_S:
            at_s = track.times[gap.sample - 1]
            return f"the clock of {track.name} goes back by {-gap.lost_s:,.1f} s at {at_s:.1f} s"
    return None
