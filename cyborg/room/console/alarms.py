"""What needs the operator now, each with the ways out."""

from dataclasses import dataclass, replace

from cyborg.aggregation import missed_votes
from cyborg.record.messages.conductor import Page
from cyborg.record.messages.roles import is_display, seat_of
from cyborg.record.state.session import OPEN_EYES
from cyborg.room.console.progress import Raised, SessionProgress

# Roles take their time to load, and to take up a seat's EEG anew. One that dies has its own alarm.
_STARTING_S, _SETTLING_S = 30, 10


@dataclass(frozen=True)
class Banner:
    """One alarm as the page shows it."""

    seat: str | None
    text: str
    since: float
    times: int = 1
    dismiss: str | None = None
    """The key by which the operator may dismiss it. The others end with their cause."""
    without: tuple[str, ...] = ()
    """The parts of the seat that the group could go on without."""
    grave: bool = True


def banners(room: SessionProgress, now: float) -> list[Banner]:
    """Return first what holds the group up, then what lasts, then the rest, newest first."""
    found = {key: _of_alarm(key, raised) for key, raised in reversed(room.alarms.items())}
    for role, since in room.waiting_for.items():
        usual_s = _STARTING_S if room.phase == "starting" else 0 if seat_of(role) else _SETTLING_S
        if now - since >= usual_s:
            found.setdefault(role, Banner(seat_of(role), _waiting(role), since))
    for role in [key for key, banner in found.items() if seat_of(key) and not banner.dismiss]:
        parts = ("seat",) if is_display(role) else ("eeg", "seat")
        found[role] = replace(found[role], seat=seat_of(role), without=parts)
        if room.state.goes_without(seat_of(role), parts[0]):  # which has settled it
            del found[role]
    if room.phase != "lobby" and not room.ending:  # there, a failed check bars the start
        for seat, (check, since) in room.blinked.items():
            if check.level == "failed" and not room.state.goes_without(seat, "eeg"):
                key = f"{seat} {check.name}"
                found[key] = Banner(seat, f"Blink test: {check.text}", since, dismiss=key)
    if isinstance(room.step, Page) and room.step.page == "after_rest" and not room.ending:
        found["rest"] = Banner(None, OPEN_EYES, room.step_began, grave=False)
    urgent = sorted(found, key=lambda key: (key not in room.waiting_for, not found[key].grave))
    return [found[key] for key in urgent]


def _of_alarm(key: str, raised: Raised) -> Banner:
    alarm, lasts = raised.alarm, raised.alarm.about is not None and not raised.alarm.minor
    dismiss = None if lasts else key
    without = ("seat",) if alarm.seat and key.startswith(missed_votes.ABOUT) else ()
    return Banner(alarm.seat, alarm.text, raised.since, raised.times, dismiss, without, lasts)


def _waiting(role: str) -> str:
    if seat_of(role) is None:
        return (
            f"The group waits for the {role}, which starts again by itself. If it does not, "
            f"read logs/{role}.log, abort, and continue with cyborg resume."
        )
    if is_display(role):
        return "The group waits for this seat's display. Check its PC and its window."
    return "The group waits for this seat's EEG. Check the amplifier's battery, cable and LSL app."
