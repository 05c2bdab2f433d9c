"""What the operator can type into the terminal, for when there is no browser."""

from collections.abc import Sequence

from cyborg.record.messages.bodies import Body
from cyborg.record.messages.room import MOST_NOTE_CHARACTERS, Action, Command, Drop, Note

HELP = (
    "Type s, p, r or q and Enter to start, pause, resume or abort; or drop SEAT, noeeg SEAT, "
    "back SEAT, or note TEXT."
)
_KEYS: dict[str, Action] = {"s": "start", "p": "pause", "r": "resume", "q": "abort"}


def meaning(line: str, seats: Sequence[str]) -> list[Body]:
    """Return the messages that a typed line stands for; none if it is no command."""
    word, _, rest = line.strip().partition(" ")
    word, rest = word.lower(), rest.strip()
    seat = next((seat for seat in seats if seat.lower() == rest.lower()), None)
    for key, action in _KEYS.items():
        if word in (key, action) and not rest:
            return [Command(action=action)]
    if word == "note" and rest:
        return [Note(text=rest[:MOST_NOTE_CHARACTERS])]
    if word in ("drop", "noeeg") and seat:
        return [Drop(seat=seat, part="seat" if word == "drop" else "eeg")]
    if word == "back" and seat:
        return [
            Drop(seat=seat, part="seat", dropped=False),
            Drop(seat=seat, part="eeg", dropped=False),
        ]
    return []
