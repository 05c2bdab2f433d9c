"""One page at one seat: instructions, a preview, feedback, a score, a break, a pause or the end."""

import math
from collections.abc import Sequence
from dataclasses import replace

from cyborg.experiment.bindings import Continue, Intent
from cyborg.experiment.feedback import feedback_screen
from cyborg.experiment.instructions import instruction_screens
from cyborg.experiment.screens import Screen
from cyborg.experiment.wording import Wording
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Page
from cyborg.record.messages.seat import Viewed


def _screens(wording: Wording, seat: str, page: Page, own: bool | None) -> list[Screen]:
    part = None if page.part is None else wording.protocol.session[page.part]
    if part and part.instructions:
        return [Screen("text", wording.fill(text)) for text in part.instructions]
    if part and part.rest:
        name = "rest_over" if page.page == "after_rest" else f"rest_{part.rest.eyes}"
        text = wording.say(name, seconds=f"{part.rest.s:g}")
        return [Screen("cross") if page.page == "resting" else Screen("text", text)]
    if page.page == "instructions":
        return instruction_screens(wording, page.targets, page.known) or [wording.page("waiting")]
    if page.page == "feedback":
        return [feedback_screen(wording, page, seat, own)]
    practice = "further_practice" if page.further_try else "practice_preview"
    name = {
        "preview": practice if page.practice else "preview",
        "break": "rest",
        "return": "back",
        "end": "end" if page.scores else "unscored_end",
    }.get(page.page, page.page)
    protocol, score = wording.protocol, page.scores.get(seat, 0.0)
    text = wording.say(
        name,
        target=bool(page.target),
        block=page.block_number,
        blocks=page.block_count,
        trials=page.trials,
        score=round(100 * score),
        pay=protocol.pay.earned(score),
    )
    if page.page == "break" and page.block_count and not protocol.texts.as_published:
        return [Screen("text", text, percent=round(100 * page.block_number / page.block_count))]
    return [Screen("target" if page.target else "text", text, page.target)]


class PageTask:
    """A page stays either for a set time or until a click. It is driven like a TrialTask.

    Each person turns the instructions' pages at their own pace. `own` is their last answer.
    """

    def __init__(self, wording: Wording, seat: str, page: Page, own: bool | None = None) -> None:
        blocks = wording.protocol.blocks
        self._rest = (
            wording.protocol.session[page.part or 0].rest if page.page == "resting" else None
        )
        self._lasts_ms = {
            "score": blocks.score_ms,
            "paused": 0.0,
            "feedback": page.told.duration_ms if page.told else 0.0,
            "end": blocks.end_ms,
            "resting": 1e3 * self._rest.s if self._rest else 0.0,
        }.get(page.page)
        rest_ms = blocks.shortest_break_ms if page.page == "break" else 0
        self._deaf_ms = max(blocks.shortest_page_ms, rest_ms)
        self.screens = _screens(wording, seat, page, own)
        self._coming = [*self.screens, wording.page("waiting")]
        self.step, self._seat, self._page = page.step, seat, page
        self._turn()

    def _turn(self) -> None:
        self.screen = self._coming.pop(0)
        self._listening_from = self.wake_at = math.inf
        self._onset: float | None = None
        self.flip_again, self.over = True, not self._coming

    def flipped(self, time: float) -> list[Body]:
        self.flip_again = False
        if self._onset is None:
            self._onset = time
            wait_ms = self._deaf_ms if self._lasts_ms is None else self._lasts_ms
            self.wake_at = time + wait_ms / 1e3
            self._listening_from = self.wake_at if self._lasts_ms is None else math.inf
        return []

    def tick(self, now: float) -> list[Body]:
        if now >= self.wake_at and not self.over:
            if self._lasts_ms is None:
                self.screen = replace(self.screen, wants_click=True)
            else:
                self.over = True
            self.wake_at = math.inf
            return self._viewed(now)
        return []

    def _viewed(self, now: float) -> list[Body]:
        told, onset = self._page.told, self._onset
        if not (told or self._rest) or onset is None:
            return []
        event, ms = self._rest.event if self._rest else "feedback", round((now - onset) * 1e3, 3)
        return [
            Viewed(
                seat=self._seat, event=event, trial=told.trial if told else None, time=onset, ms=ms
            )
        ]

    def take(self, intents: Sequence[Intent]) -> list[Body]:
        if any(isinstance(i, Continue) and i.time >= self._listening_from for i in intents):
            self._turn()
        return []
