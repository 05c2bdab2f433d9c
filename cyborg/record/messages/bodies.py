"""Every kind of message, as one type."""

from typing import Annotated

from pydantic import Field

from cyborg.record.messages.conductor import Advice, Broken, Closed, End, Page, Rewind, Start, State
from cyborg.record.messages.results import (
    Confidence,
    Decision,
    Filtering,
    MachineVote,
    Model,
    Provisional,
    SecondDecision,
)
from cyborg.record.messages.room import (
    Alarm,
    BadChannels,
    Check,
    Command,
    Drop,
    Finished,
    Flowing,
    Gap,
    Note,
    Presence,
    Ready,
    Synced,
    Unplug,
)
from cyborg.record.messages.seat import (
    Advised,
    Clock,
    Done,
    FormAnswer,
    Hidden,
    Rating,
    Response,
    Seated,
    SecondRating,
    SecondResponse,
    Shown,
    Stepped,
    Stored,
    Viewed,
)

Body = Annotated[
    Page | Start | Advice | Closed | Broken | State | End | Rewind
    | Seated | Clock | Shown | Hidden | Response | Rating | Done
    | Advised | SecondResponse | SecondRating | Stepped | Viewed | FormAnswer | Stored
    | Confidence | Model | Filtering
    | MachineVote | Provisional | Decision | SecondDecision | Flowing | Gap | Synced
    | Check | Presence | Drop | BadChannels | Note | Unplug
    | Ready | Finished | Command | Alarm,
    Field(discriminator="kind"),
]  # fmt: skip


def member_of(body: Body) -> str | None:
    """Return the seat or the machine that a message is about."""
    return body.machine if isinstance(body, MachineVote) else getattr(body, "seat", None)
