"""What needs the operator now, each with the ways out."""

from dataclasses import dataclass, replace

from cyborg.console.room import Room
from cyborg.messages.roles import is_display, seat_of

_STARTING_S = 30  # roles take their time to load, which is no alarm


@dataclass(frozen=True)
class Banner:
    seat: str | None
    text: str
    since: float
    times: int = 1
    dismiss: str | None = None
    """The key by which the operator may dismiss it. The others end with their cause."""
    without: tuple[str, ...] = ()
    """The parts of the seat that the group could go on without."""


def banners(room: Room, now: float) -> list[Banner]:
    """Return first what holds the group up, then what lasts, then the rest, newest first."""
    raised = {
        key: Banner(r.alarm.seat, r.alarm.text, r.since, r.times, None if r.alarm.about else key)
        for key, r in reversed(room.alarms.items())
    }
    holding = []
    for role, since in room.waiting_for.items():
        seat = seat_of(role)
        if role in raised or room.phase != "starting" or now - since > _STARTING_S:
            told = raised.pop(role, None) or Banner(seat, _waiting(role), since)
            parts = () if seat is None else ("seat",) if is_display(role) else ("eeg", "seat")
            holding.append(replace(told, seat=seat or told.seat, without=parts))
    return holding + sorted(raised.values(), key=lambda banner: banner.dismiss is not None)


def _waiting(role: str) -> str:
    if seat_of(role) is None:
        return (
            f"The group waits for the {role}, which starts again by itself. If it does not, "
            f"read logs/{role}.log, abort, and continue with cyborg resume."
        )
    if is_display(role):
        return "The group waits for this seat's display. Check its PC and its window."
    return "The group waits for this seat's EEG. Check the amplifier's battery, cable and LSL app."
