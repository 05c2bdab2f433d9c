"""One form at one seat: its items one by one, at the person's own pace."""

import math
from collections.abc import Iterator, Sequence

from cyborg.experiment.bindings import Adjust, Continue, Intent, Type, Wheel
from cyborg.experiment.screens import Screen
from cyborg.experiment.wording import Wording
from cyborg.protocol.forms import Question
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Page
from cyborg.record.messages.seat import FormAnswer, Stored

_SKIP, _BACK = "form_skip", "form_back"
_MOST_DIGITS = 7


class FormTask:
    """It is driven like a PageTask. An item stays until its answer is known to be on the disk.

    Nothing is marked at first, so a stray click answers nothing. A seat that has restarted does
    not know the earlier answers, so its way back ends where it has come in.
    """

    wake_at = math.inf
    flip_again = False

    def __init__(self, wording: Wording, seat: str, page: Page) -> None:
        self.step, self._wording, self._seat = page.step, wording, seat
        self._part, self._first = page.part or 0, page.answered.get(seat, 0)
        self._form = wording.protocol.forms[wording.protocol.session[self._part].form or ""]
        self._given: dict[int, int | None] = {}
        self._storing: FormAnswer | None = None
        self._wheel = Wheel()
        self._go_to(self._first)

    @property
    def screens(self) -> Iterator[Screen]:
        """Each item as it first appears."""
        return (self._screen(place, None) for place in range(self._first, len(self._form)))

    @property
    def screen(self) -> Screen:
        return (
            self._wording.page("waiting") if self.over else self._screen(self._place, self._marked)
        )

    def flipped(self, time: float) -> list[Body]:
        return []

    def tick(self, now: float) -> list[Body]:
        return []

    def stored(self, news: Stored) -> None:
        if self._storing and self._storing.time == news.answered_at:
            self._given[self._place], self._storing = self._storing.value, None
            self._go_to(self._place + 1)

    def take(self, intents: Sequence[Intent]) -> list[Body]:
        for intent in () if self.over or self._storing else intents:
            if isinstance(intent, Adjust):
                self._move(self._wheel.turned(intent.notches))
            elif isinstance(intent, Type):
                self._type(intent.digit)
            elif isinstance(intent, Continue):
                return self._confirm(intent.time)
        return []

    def _go_to(self, place: int) -> None:
        self._place, self.over = place, place >= len(self._form)
        self._marked: int | str | None = self._given.get(place)
        if place in self._given and self._marked is None:
            self._marked = _SKIP
        self._typing = False
        self.wake_at = -math.inf if self.over else math.inf

    def _ways(self, place: int) -> tuple[str, ...]:
        return (_SKIP, _BACK) if place > self._first else (_SKIP,)

    def _move(self, up: int) -> None:
        """A list is walked as it stands, so that down comes to its first answer. A number rises."""
        item, ways = self._form[self._place], self._ways(self._place)
        values = item.values[::-1] if item.number else item.values  # from the top of the screen
        if self._marked in ways:
            place = len(values) + ways.index(str(self._marked)) - up
        elif isinstance(self._marked, int) and self._marked in values:
            place = values.index(self._marked) - up
        elif item.number:
            place = len(values) - up - (up < 0)
        else:
            place = -up - 1
        if up:
            place, self._typing = min(max(place, 0), len(values) + len(ways) - 1), False
            self._marked = values[place] if place < len(values) else ways[place - len(values)]

    def _type(self, digit: int | None) -> None:
        item = self._form[self._place]
        if not item.number:
            self._marked = digit if digit in item.values else self._marked
            return
        typed = str(self._marked) if self._typing and self._marked is not None else ""
        typed = typed[:-1] if digit is None else f"{typed}{digit}"[:_MOST_DIGITS]
        self._marked, self._typing = int(typed) if typed else None, True

    def _confirm(self, time: float) -> list[Body]:
        value = self._marked if isinstance(self._marked, int) else None
        if self._marked == _BACK:
            self._go_to(self._place - 1)
        elif self._marked == _SKIP or (
            value is not None and value in self._form[self._place].values
        ):
            self._storing = FormAnswer(
                seat=self._seat, part=self._part, item=self._place, value=value, time=time
            )
            return [self._storing]
        return []

    def _screen(self, place: int, marked: int | str | None) -> Screen:
        item, ways, say = self._form[place], self._ways(place), self._wording.say
        options = item.labels or (str(marked) if isinstance(marked, int) else "?",)
        if isinstance(marked, int):
            chosen: int | None = 0 if item.number else marked - 1
        else:
            chosen = len(options) + ways.index(marked) if marked else None
        return Screen(
            "form",
            item.text,
            heading=f"{place + 1} / {len(self._form)}",
            options=options,
            ways=tuple(map(say, ways)),
            chosen=chosen,
            hint=self._hint(item),
            place=place,
        )

    def _hint(self, item: Question) -> str:
        if item.number:
            return self._wording.say("number_hint", lowest=item.number[0], highest=item.number[1])
        return self._wording.say("form_hint")
