"""What all messages have in common. Their times are seconds on the session's clock.

Images go by their content hash and people by their seat, so a message gives away neither a
label nor a participant. Practice trials have negative numbers; the others count from 1.
"""

from pydantic import BaseModel, ConfigDict


class Message(BaseModel):
    """A record that travels as JSON, whole or as part of another."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


def is_practice(trial: int) -> bool:
    """Return whether a trial's number is that of a practice trial."""
    return trial < 0
