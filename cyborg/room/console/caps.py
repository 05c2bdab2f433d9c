"""How each seat's cap is doing."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cyborg.decoding.health.quality import ChannelQuality, advise
from cyborg.decoding.health.recent_eeg import Pace, RecentEeg
from cyborg.room.console.context import ConsoleContext

_READ_EVERY_S = 2.0
_READS_A_LOOK = 2  # spreads ten caps over time
_SILENT_S = 1.0


@dataclass(frozen=True, eq=False)
class Cap:
    """The latest reading of one seat's electrodes."""

    recent: RecentEeg
    read_at: float
    reading: ChannelQuality | None
    pace: Pace | None
    silent_s: float | None = None
    drawn: dict[object, str] = field(default_factory=dict)
    """Pictures of this reading, which need no drawing again until the next."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.recent.binding.montage.names

    @cached_property
    def labels(self) -> list[str]:
        """What the stream, and the cable, call each of them."""
        binding = self.recent.binding
        labels = binding.description.labels
        return [labels[column] for column in binding.montage.columns]

    def troubles(self, bad: Collection[str]) -> list[tuple[str, str]]:
        """Return (channel, trouble), without those that the operator has given up."""
        found = zip(self.names, self.reading.troubles if self.reading else (), strict=False)
        return [(name, trouble) for name, trouble in found if trouble and name not in bad]

    def advice(self, bad: Collection[str]) -> list[str]:
        return advise(self.troubles(bad))

    @property
    def mains(self) -> str:
        if self.reading is None:
            return ""
        mains_uv, hz = self.reading.mains_uv, self.reading.mains_hz
        worst = int(mains_uv.argmax())
        return (
            f"{hz} Hz: {np.median(mains_uv):.0f} µV, {self.names[worst]} {mains_uv[worst]:.0f} µV"
        )


class Caps:
    """Readings cost, so all pages share them, and none is taken while nobody looks."""

    def __init__(self, context: ConsoleContext) -> None:
        self._context = context
        self._caps: dict[str, Cap] = {}

    def look(self) -> dict[str, Cap]:
        now, recent_eeg = self._context.now(), dict(self._context.recent_eeg())
        caps = {s: cap for s, cap in self._caps.items() if cap.recent is recent_eeg.get(s)}
        due = [s for s, cap in caps.items() if now - cap.read_at >= _READ_EVERY_S]
        due = sorted(due, key=lambda seat: caps[seat].read_at)[:_READS_A_LOOK]
        for seat, recent in recent_eeg.items():
            if now - recent.arrived > _SILENT_S:
                # Its last reading would pass for the present.
                silent_s = now - recent.arrived if np.isfinite(recent.arrived) else 0.0
                caps[seat] = Cap(recent, now, None, None, silent_s)
            elif seat in due or seat not in caps or caps[seat].reading is None:
                caps[seat] = Cap(recent, now, recent.reading(), recent.pace())
        self._caps = caps
        return caps
