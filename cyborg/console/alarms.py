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
    found = {
        key: Banner(r.alarm.seat, r.alarm.text, r.since, r.times, None if r.alarm.about else key)
        for key, r in reversed(room.alarms.items())
    }
    for role, since in room.waiting_for.items():
        if room.phase != "starting" or now - since > _STARTING_S:
            found.setdefault(role, Banner(seat_of(role), _waiting(role), since))
    for role in [key for key, banner in found.items() if seat_of(key) and not banner.dismiss]:
        parts = ("seat",) if is_display(role) else ("eeg", "seat")
        found[role] = replace(found[role], seat=seat_of(role), without=parts)
        if room.goes_without(seat_of(role), parts[0]):  # which has settled it
            del found[role]
    if room.phase != "lobby" and not room.ending:  # there, a failed check bars the start
        for seat, (check, since) in room.blinked.items():
            if check.level == "failed" and not room.goes_without(seat, "eeg"):
                found[f"{seat} {check.name}"] = Banner(seat, f"Blink test: {check.text}", since)
    urgent = sorted(found, key=lambda key: (key not in room.waiting_for, bool(found[key].dismiss)))
    return [found[key] for key in urgent]


def _waiting(role: str) -> str:
    if seat_of(role) is None:
        return (
            f"The group waits for the {role}, which starts again by itself. If it does not, "
            f"read logs/{role}.log, abort, and continue with cyborg resume."
        )
    if is_display(role):
        return "The group waits for this seat's display. Check its PC and its window."
    return "The group waits for this seat's EEG. Check the amplifier's battery, cable and LSL app."
