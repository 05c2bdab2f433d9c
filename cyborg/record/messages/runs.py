"""A session has one run, and one more for each `resume`. What an earlier run left undone lapses."""

from cyborg.record.messages import roles
from cyborg.record.messages.bodies import Body, Command, Presence

NEW_RUN = Presence(role=roles.OPERATOR, state="up")
"""The operator's first word in every run."""
START = Command(action="start")


def started(before: bool, body: Body) -> bool:
    """Return whether the run has been started, once this has been said."""
    return body == START or (before and body != NEW_RUN)
