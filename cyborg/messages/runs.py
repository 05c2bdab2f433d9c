"""A session has one run, and one more for each `resume`. What an earlier run left undone lapses."""

from collections.abc import Sequence

from cyborg.messages import roles
from cyborg.messages.bodies import Body, Command, Presence
from cyborg.messages.envelope import Envelope

NEW_RUN = Presence(role=roles.OPERATOR, state="up")
"""The operator's first word in every run."""
START = Command(action="start")


def this_run(past: Sequence[Envelope]) -> Sequence[Envelope]:
    begins = [index for index, each in enumerate(past) if each.body == NEW_RUN]
    return past[max(begins, default=0) :]


def started(before: bool, body: Body) -> bool:
    """Return whether the run has been started, once this has been said."""
    return body == START or (before and body != NEW_RUN)
