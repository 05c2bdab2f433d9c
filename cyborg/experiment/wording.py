"""The protocol's texts as one seat reads them: its own words, or else ones that fit."""

from dataclasses import dataclass, field, replace
from typing import Self

from cyborg.experiment.bindings import answer_keys
from cyborg.experiment.screens import Screen
from cyborg.protocol.keys import MOUSE, Keys
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.texts import fill
from cyborg.util.words import capital


@dataclass(frozen=True)
class Wording:
    """`people` sit in the room. `others` names the other voters' seats, recorded ones included."""

    protocol: Protocol
    keys: Keys = field(default_factory=Keys)
    people: int = 1
    others: tuple[str, ...] = ()

    def under(self, condition: str | None) -> Self:
        return replace(self, protocol=self.protocol.under(condition))

    def say(self, name: str, /, target: bool = True, **values: object) -> str:
        """Return the text of this name, for a screen with a target or without."""
        text = getattr(self.protocol.texts, name)
        return self.fill(self._usual(target)[name] if text is None else text, **values)

    def fill(self, text: str, /, **values: object) -> str:
        answers = {"present_answer": self.answer(True), "absent_answer": self.answer(False)}
        return fill(text, self._buttons | answers | values)

    def answer(self, present: bool) -> str:
        texts, words = self.protocol.texts, self.protocol.answers or ("there", "not there")
        own = texts.present if present else texts.absent
        return words[not present] if own is None else fill(own, self._buttons)

    def page(self, name: str) -> Screen:
        return Screen("text", self.say(name))

    def choices(self, target: bool) -> str:
        """Which button gives which answer."""
        yes_no = target and not self.protocol.answers
        words = ("yes", "no") if yes_no else ("{present_answer}", "{absent_answer}")
        return "      ".join(
            f"{self._control(what)}: {word}"
            for what, word in zip(("present", "absent"), words, strict=True)
        )

    @property
    def go_on(self) -> str:
        """In lower case, as are all phrases here."""
        by_click = self._bound["continue"].startswith(MOUSE)
        return "click" if by_click else f"press the {self._control('continue')}"

    @property
    def adjust(self) -> str:
        if not self.keys.up:
            return "turn the mouse wheel"
        return f"press the {self._control('up')} or the {self._control('down')}"

    def _usual(self, target: bool) -> dict[str, str]:
        faces, choices = not self.protocol.answers, self.choices(target)
        again = self.choices(target=False)  # in the words that advice uses
        thing, ready = "face" if faces else "picture", f"{capital(self.go_on)} when you are ready."
        begin = f"Remember this {thing}, then {self.go_on}." if target else ready
        question = "Was this person there?" if target and faces else "What is your answer?"
        truth = "The person was {answer}." if target and faces else "The right answer: {answer}."
        return {
            "practice_preview": f"Practice {{block}} of {{blocks}}\n{begin}",
            "further_practice": f"Here is some more practice.\n{begin}",
            "preview": f"Block {{block}} of {{blocks}}\n{begin}",
            "response": f"{question}\n{choices}",
            "second_response": f"What is your final answer?\n{again}",
            "joint_response": f"Your turn: answer for the whole group.\n{again}",
            "rating_hint": f"{capital(self.adjust)}, then {self.go_on}.",
            "feedback_truth": truth,
            "feedback_teammates": "The others: {present} said {present_answer}, "
            "{absent} said {absent_answer}.",
            "rest": f"Take a break. You have done {{block}} of {{blocks}} blocks.\n{ready}",
            "back": f"We go on{f' with the same {thing}' * target}.\n{ready}",
        }

    @property
    def _bound(self) -> dict[str, str]:
        keys, (present, absent) = self.keys, answer_keys(self.protocol, self.keys)
        rating = {"up": keys.up or f"{MOUSE}wheel", "down": keys.down or f"{MOUSE}wheel"}
        return {"present": present, "absent": absent, "continue": keys.go_on or present} | rating

    @property
    def _buttons(self) -> dict[str, str]:
        own = {name.lower(): word for name, word in self.protocol.texts.buttons.items()}

        def called(key: str) -> str:
            name = key.removeprefix(MOUSE)
            usual = name if key.startswith(MOUSE) else name.replace("_", " ").capitalize()
            return own.get(key, own.get(name, usual))

        return {f"{what}_button": called(key) for what, key in self._bound.items()}

    def _control(self, what: str) -> str:
        return f"{{{what}_button}} {'button' if self._bound[what].startswith(MOUSE) else 'key'}"
