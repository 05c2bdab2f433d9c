"""Holds back the truths of closed trials until the protocol lets models learn from them."""

from typing import Literal

from cyborg.messages.bodies import Closed, Page, is_practice
from cyborg.messages.core import Event


class Lessons:
    def __init__(self, when: Literal["trial", "block", "never"]) -> None:
        self._when = when
        self._held: list[Closed] = []

    def due(self, event: Event) -> list[Closed]:
        """Return the truths that may be learnt from as of this event. Practice never may."""
        if isinstance(event, Closed) and not is_practice(event.trial) and self._when != "never":
            self._held.append(event)
        between_blocks = isinstance(event, Page) and event.page not in ("paused", "feedback")
        if self._when == "block" and not between_blocks:
            return []
        due, self._held = self._held, []
        return due
