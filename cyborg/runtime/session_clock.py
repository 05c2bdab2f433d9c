"""The session's clock: LSL's on the operator's PC, shifted so that it goes on across a reboot."""

import socket

from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Page, Start, State
from cyborg.record.messages.seat import Clock
from cyborg.runtime.streams.clock import ClockFit
from cyborg.runtime.streams.network import now

_ADJUST_EVERY_S = 5.0


class SessionClock:
    """On a seat's own PC it follows the operator's, in steps that never fall inside a trial."""

    def __init__(self, shift_s: float) -> None:
        self._shift_s = self._offset_s = shift_s
        self._fit: ClockFit | None = None
        self._seat = ""
        self._adjusted_at = 0.0
        self._trial_step: int | None = None

    def __call__(self) -> float:
        return now() + self._offset_s

    local = staticmethod(now)

    def follow(self, fit: ClockFit, seat: str) -> None:
        self._fit, self._seat = fit, seat

    @property
    def settled(self) -> bool:
        return self._fit is None or self._fit.settled

    def adjust(self) -> list[Body]:
        """Take the newest estimate, and return the message that records it."""
        if self._fit is None or not self._fit.settled:
            return []
        self._adjusted_at = now()
        self._offset_s = self._shift_s - self._fit.offset_at(self._adjusted_at)
        clock = Clock(
            seat=self._seat,
            host=socket.gethostname(),
            offset_s=self._offset_s,
            round_trip_s=self._fit.round_trip_s,
        )
        return [clock]

    def adjust_for(self, body: Body) -> list[Body]:
        """Adjust as a trial begins, and now and then during a page."""
        if isinstance(body, Start) and body.step != self._trial_step:
            self._trial_step = body.step
            return self.adjust()
        if isinstance(body, Page):
            self._trial_step = None
        idle = isinstance(body, State) and self._trial_step is None
        return self.adjust() if idle and now() - self._adjusted_at > _ADJUST_EVERY_S else []
