"""Holds back the truths of closed trials until the protocol lets models learn from them."""

from typing import Literal, NamedTuple

from cyborg.record.messages.base import is_practice
from cyborg.record.messages.conductor import Closed, Page
from cyborg.record.messages.core import Event

_INSIDE_BLOCKS = ("paused", "return", "feedback")


class TrialLabel(NamedTuple):
    """The truth of a closed trial."""

    trial: int
    present: bool


class LabelQueue:
    """Follows the session's messages for a learner, and hands it each label when it is due."""

    def __init__(self, when: Literal["trial", "block", "never"]) -> None:
        self._when = when
        self._held: list[TrialLabel] = []

    def due(self, event: Event) -> list[TrialLabel]:
        """Return the truths that may be learnt from as of this event. Practice never may."""
        if self._when == "never":
            return []
        if isinstance(event, Closed) and not is_practice(event.trial) and event.present is not None:
            self._held.append(TrialLabel(event.trial, event.present))
        between_blocks = isinstance(event, Page) and event.page not in _INSIDE_BLOCKS
        if self._when == "block" and not between_blocks:
            return []
        due, self._held = self._held, []
        return due
