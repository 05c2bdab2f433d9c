"""One page at one seat: instructions, a preview, feedback, a score, a break, a pause or the end."""

import math
from collections.abc import Sequence
from dataclasses import replace

from cyborg.experiment.bindings import Continue, Intent
from cyborg.experiment.instructions import instruction_screens
from cyborg.experiment.screens import Screen, Source, Tile
from cyborg.experiment.wording import Wording
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Page
from cyborg.record.messages.seat import Viewed


def feedback_screen(wording: Wording, page: Page, seat: str, own: bool | None) -> Screen:
    """`own` is the last answer given at this seat."""
    told, has_target = page.told, page.targets != "none"
    assert told is not None

    def tile(text: str, present: bool | None, source: Source, name: str = "") -> Tile:
        missing = "no_answer" if source == "person" else "undecided"
        answer = wording.say(missing) if present is None else wording.answer(present)
        label = wording.say(text, has_target, answer=answer, name=name)
        said = "" if present is None else answer
        return Tile(label, said, present, source=source, own=text == "feedback_own")

    tiles = [
        tile("feedback_machine", said, "machine", name) for name, said in told.machines.items()
    ]
    if seat in told.teammates:
        present, absent = told.teammates[seat]
        if len(wording.others) == 1 and wording.protocol.texts.feedback_teammates is None:
            said = bool(present) if present + absent else None
            tiles.insert(0, tile("feedback_teammate", said, "person"))
        else:
            counts = wording.say("feedback_teammates", present=present, absent=absent)
            tiles.insert(0, Tile(counts, "", None))
    tiles += [] if told.group is None else [tile("feedback_group", told.group, "group")]
    tiles += [] if told.truth is None else [tile("feedback_truth", told.truth, "truth")]
    if wording.protocol.texts.as_published:
        return Screen("text", "\n".join(tile.label for tile in tiles))
    verdict = "feedback_right" if own == told.truth else "feedback_wrong"
    heading = "" if None in (own, told.truth) else wording.say(verdict)
    if heading == "Right" and "right" in (wording.answer(side).lower() for side in (True, False)):
        heading = "Correct"
    tiles.insert(0, tile("feedback_own", own, "person"))
    return Screen("text", heading=heading, tiles=tuple(tile for tile in tiles if tile.label))


def _screens(wording: Wording, seat: str, page: Page, own: bool | None) -> list[Screen]:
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
        self._lasts_ms = {
            "score": blocks.score_ms,
            "paused": 0.0,
            "feedback": page.told.duration_ms if page.told else 0.0,
            "end": blocks.end_ms,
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
        if told is None or onset is None:
            return []
        ms = round((now - onset) * 1e3, 3)
        return [Viewed(seat=self._seat, event="feedback", trial=told.trial, time=onset, ms=ms)]

    def take(self, intents: Sequence[Intent]) -> list[Body]:
        if any(isinstance(i, Continue) and i.time >= self._listening_from for i in intents):
            self._turn()
        return []
