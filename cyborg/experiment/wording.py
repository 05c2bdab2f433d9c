"""The protocol's texts as one seat reads them: its own words, or else ones that fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from cyborg.experiment.bindings import answer_keys
from cyborg.experiment.screens import Screen
from cyborg.protocol.keys import MOUSE, Keys
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.texts import fill
from cyborg.util.words import capital, listed

_TOO_EARLY = "Too early. Please answer again now."
_OPINIONS = {
    "truth": "the correct answer",
    "group": "the group's decision",
    "machine": "the machine's answer",
    "ratings": "how sure everyone was",
}


@dataclass(frozen=True)
class Wording:
    """`people` sit in the room. `others` names the other voters' seats, recorded ones included."""

    protocol: Protocol
    keys: Keys = field(default_factory=Keys)
    people: int = 1
    others: tuple[str, ...] = ()
    has_eeg: bool = False

    whole: Protocol | None = None
    """The protocol before it was put under a condition."""

    def under(self, condition: str | None) -> Self:
        return replace(self, protocol=self.protocol.under(condition), whole=self.protocol)

    @property
    def conditions_show_opinions(self) -> bool:
        """Whether any block of the session can show somebody else's answer."""
        whole = self.whole or self.protocol
        within = whole.conditions if whole.conditions_assigned == "within" else ()
        return any(whole.under(condition.name).opinions_shown - {"truth"} for condition in within)

    @property
    def partners(self) -> tuple[str, ...]:
        """The machines that pass for teammates."""
        return tuple(m.name for m in self.protocol.machines if m.shown_as == "teammate")

    @property
    def teammates(self) -> tuple[str, ...]:
        """All that the person takes for other people."""
        return self.others + self.partners

    @property
    def machines(self) -> int:
        """How many the person knows of."""
        return len(self.protocol.machines) - len(self.partners)

    def teammate(self, name: str) -> str:
        """Return what one is called. They keep their numbers if another drops out."""
        known = list(dict.fromkeys([*self.teammates, name]))
        return self.say("teammate", name=name, number=known.index(name) + 1)

    def say(self, name: str, /, target: bool = True, **values: object) -> str:
        """Return the text of this name, for a screen with a target or without."""
        text = getattr(self.protocol.texts, name)
        return self.fill(self._usual(target)[name].rstrip() if text is None else text, **values)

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

    def opinions(self, sources: Sequence[str]) -> str:
        """Return the words for what advice or feedback shows, as far as this group has it."""
        people = "teammates" in sources or "ratings" in sources
        teammates = len(self.others) if people else 0
        if "machine" in sources:
            teammates += len(self.partners)
        words, shown = dict(_OPINIONS), list(sources)
        if not self.machines:
            del words["machine"]
        if teammates:
            one = teammates == 1
            words["teammates"] = "your teammate's answer" if one else "your teammates' answers"
            shown.append("teammates")
        return listed([words[source] for source in dict.fromkeys(shown) if source in words])

    @property
    def _advice_in_block(self) -> str:
        """Where blocks differ, each says whether it has advice."""
        line = self.protocol.timeline()
        sources = [source for n in (1, 2) if (step := line.advice(n)) for source in step.sources]
        shown = self.opinions(list(dict.fromkeys(sources)))
        return f" You will see {shown}." if shown and self.protocol.conditions else ""

    def _usual(self, target: bool) -> dict[str, str]:
        faces, choices = not self.protocol.answers, self.choices(target)
        again = self.choices(target=False)  # in the words that advice uses
        thing, ready = "face" if faces else "picture", f"{capital(self.go_on)} when you are ready."
        begin = f"Remember this {thing}, then {self.go_on}." if target else ready
        question = "Was this person there?" if target and faces else "What is your answer?"
        truth = "The person was {answer}." if target and faces else "The correct answer: {answer}."
        choose = f"{capital(self.adjust)} to choose, then {self.go_on}."
        rest = f"Now rest for {{seconds}} seconds, and keep still.\n{{how}}\n\n{ready}"
        line = self.protocol.timeline()
        one_click = [stage <= line.stages and line.answer(stage).with_rating for stage in (1, 2)]
        choices, again = (
            "" if on_scale else keys
            for on_scale, keys in zip(one_click, (choices, again), strict=True)
        )
        going_on = f"We go on with the same {thing}." if target else "We go on."
        holds = "Rounds: {trials}." + self._advice_in_block
        return {
            "too_early": "" if self.protocol.texts.as_published else _TOO_EARLY,
            "practice_preview": f"Practice {{block}} of {{blocks}}\n{holds}\n{begin}",
            "further_practice": f"Here is some more practice.\n{begin}",
            "preview": f"Block {{block}} of {{blocks}}\n{holds}\n{begin}",
            "response": f"{question}\n{choices}",
            "second_response": f"What is your final answer?\n{again}",
            "joint_response": f"Your turn: answer for the whole group.\n{again}",
            "scale_hint": choose,
            "form_hint": choose,
            "number_hint": f"From {{lowest}} to {{highest}}. {capital(self.adjust)}, or type; "
            f"then {self.go_on}.",
            "rest_open": rest.replace("{how}", "Keep your eyes open, and look at the cross."),
            "rest_closed": rest.replace(
                "{how}",
                "Close your eyes when the cross appears. You will be told when to open them.",
            ),
            "rest_over": f"Please open your eyes.\n{ready}",
            "rating_hint": f"{capital(self.adjust)}, then {self.go_on}.",
            "feedback_truth": truth,
            "feedback_teammates": "The others: {present} said {present_answer}, "
            "{absent} said {absent_answer}.",
            "rest": f"Take a break. You have done {{block}} of {{blocks}} blocks.\n{ready}",
            "back": f"{going_on}\n{ready}",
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
