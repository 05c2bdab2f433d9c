"""Everything that participants read."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    field_serializer,
    model_validator,
)

from cyborg.protocol.section import Settings

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_ANYWHERE = tuple(f"{each}_button" for each in ("present", "absent", "up", "down", "continue"))
_ANSWERS = ("present_answer", "absent_answer")
PUBLISHED = {
    "instructions": "Each block starts with a face to remember.\n\n"
    "You will then glimpse crowded scenes. After each one, answer as fast as you can:\n"
    "{present_button} button if that person was there, {absent_button} button if not.\n\n"
    "Then turn the wheel to say how sure you are.\n\n"
    "Click to begin.",
    "practice_preview": "Practice {block} of {blocks}\nRemember this face, then click.",
    "preview": "Block {block} of {blocks}\nRemember this face, then click.",
    "response": "Was this person there?\n"
    "{present_button} button: yes      {absent_button} button: no",
    "feedback_truth": "The person was {answer}.",
    "feedback_teammates": "The others: {present} said there, {absent} said not there.",
    "present": "there",
    "absent": "not there",
    "rest": "Take a break.\nClick when you are ready.",
    "back": "We go on with the same face.\nClick when you are ready.",
}


def fill(text: str, values: Mapping[str, object]) -> str:
    """Put the values in place of a text's {names}."""
    return _PLACEHOLDER.sub(lambda match: str(values[match[1]]), text)


def _allowing(*names: str) -> AfterValidator:
    known = (*names, *_ANYWHERE)

    def check(text: str) -> str:
        for name in _PLACEHOLDER.findall(text):
            if name not in known:
                choices = ", ".join(f"{{{each}}}" for each in known)
                raise ValueError(f"{{{name}}} cannot be filled in here; use one of {choices}")
        return text

    return AfterValidator(check)


_Text = Annotated[str, Field(max_length=2000)]
_Answer = Annotated[_Text, _allowing()]
PlainText = Annotated[_Text, _allowing(*_ANSWERS)]
_Timed = Annotated[_Text, _allowing("seconds")]
_Numbered = Annotated[_Text, _allowing("block", "blocks", "trials", *_ANSWERS)]


class InstructionPage(Settings):
    """One page of the instructions. A text alone may stand for it."""

    model_config = ConfigDict(json_schema_extra={"type": ["object", "string"]})

    text: PlainText = Field("", description="What it says.")
    image: str | None = Field(None, description="A picture above that, relative to this file.")

    @model_validator(mode="before")
    @classmethod
    def _may_be_a_text(cls, value: Any) -> Any:
        return {"text": value} if isinstance(value, str) else value


_Pages = Annotated[
    tuple[InstructionPage, ...],
    Field(max_length=30),
    BeforeValidator(
        lambda value: ([value] if value else []) if isinstance(value, str | dict) else value,
        json_schema_input_type=list[InstructionPage] | str,
    ),
]


class Texts(Settings):
    """What participants read. A text whose default is empty is then worded, in English, to fit the
    protocol and the seat. Any text may hold [names in braces](../how-to/word-the-screens.md)."""

    as_published: bool = Field(
        False,
        description="The published experiment's words wherever a text is empty, plain feedback, "
        "and no progress bar.",
    )
    buttons: dict[str, Annotated[str, Field(max_length=40)]] = Field(
        {},
        max_length=12,
        description="What to call buttons and keys, such as {left: linke, space: Leertaste}.",
    )
    instructions: _Pages | None = Field(
        None, description='A text, or a list of pages. "" leaves them out.'
    )
    practice_preview: _Numbered | None = Field(
        None,
        description="Under the target as a practice block opens; may hold {block} and {blocks}.",
    )
    further_practice: _Numbered | None = Field(
        None, description="Instead of that, once somebody has missed the practice's pass mark."
    )
    preview: _Numbered | None = Field(
        None,
        description="Under the target as a block opens; may hold {block}, {blocks} and {trials}.",
    )
    response: PlainText | None = Field(
        None, description="Under the target, or a scene that stays, while the answer is awaited."
    )
    second_response: PlainText | None = Field(None, description="While a second answer is awaited.")
    joint_response: PlainText | None = Field(
        None, description="The same, for the one who gives it for all."
    )
    joint_waiting: PlainText = Field(
        "A teammate now answers for the whole group.", description="Meanwhile, for the others."
    )
    you: PlainText = Field("You", description="In advice, beside a person's own first answer.")
    teammate: Annotated[_Text, _allowing("number", "name")] = Field(
        "Teammate {number}",
        description="Beside another's; may hold {number} and the seat's {name}.",
    )
    machine: Annotated[_Text, _allowing("name")] = Field(
        "The {name}", description="Beside a machine's; may hold its {name}."
    )
    group: PlainText = Field("The group", description="Beside the group's.")
    no_answer: PlainText = Field("no answer", description="For a missing one.")
    legend_rating: PlainText = Field(
        "how sure the person is", description="In advice, what a rating's bar means."
    )
    legend_confidence: PlainText = Field(
        "the computer's estimate that the answer is right",
        description="The same for a decoded confidence, a machine's and the group's.",
    )
    too_slow: PlainText = Field("Too slow.", description="After a deadline has passed.")
    too_early: PlainText | None = Field(
        None, description='Under the question, after an answer that came before it. "" hides it.'
    )
    rating: PlainText = Field("How sure are you?", description="Above the rating scale.")
    rating_low: PlainText = Field("Not sure at all", description="At its left end.")
    rating_high: PlainText = Field("Certain", description="At its right end.")
    rating_hint: PlainText | None = Field(None, description="Under it: how to set and confirm it.")
    feedback_right: PlainText = Field(
        "Right",
        description="Heads feedback that shows the truth. Where an answer is called right, the "
        "default reads Correct.",
    )
    feedback_wrong: PlainText = Field("Wrong", description="The same after a wrong answer.")
    feedback_own: Annotated[_Text, _allowing("answer")] = Field(
        "You said: {answer}.", description="Feedback; a person's own last {answer}."
    )
    feedback_truth: Annotated[_Text, _allowing("answer")] | None = Field(
        None, description="Feedback; {answer} is present or absent, below."
    )
    feedback_group: Annotated[_Text, _allowing("answer")] = Field(
        "The group decided: {answer}.", description="Feedback; may hold {answer}."
    )
    feedback_machine: Annotated[_Text, _allowing("answer", "name")] = Field(
        "The {name} said: {answer}.", description="Feedback; may hold {answer} and {name}."
    )
    feedback_teammates: Annotated[_Text, _allowing("present", "absent", *_ANSWERS)] | None = Field(
        None, description="Feedback; {present} and {absent} count the other people's votes."
    )
    feedback_teammate: Annotated[_Text, _allowing("answer")] = Field(
        "Your teammate said: {answer}.", description="Instead, in a pair, if that is empty."
    )
    present: _Answer | None = Field(
        None, description="An {answer}: the first of answers, or there."
    )
    absent: _Answer | None = Field(None, description="The second of answers, or not there.")
    legend_decoded: PlainText = Field(
        "the computer's estimate, from your brain signals, that you were right",
        description="In feedback, what the bar of a person's own decoded confidence means.",
    )
    no_estimate: PlainText = Field(
        "The computer has no estimate this time. It needs some rounds to learn.",
        description="Instead, while there is no model or no usable EEG.",
    )
    scale_hint: PlainText | None = Field(
        None, description="Under the scale on which one click gives an answer and its rating."
    )
    form_hint: PlainText | None = Field(None, description="Under a form's answers: how to choose.")
    number_hint: Annotated[_Text, _allowing("lowest", "highest")] | None = Field(
        None, description="The same for a number; may hold {lowest} and {highest}."
    )
    form_skip: PlainText = Field("Skip this question", description="Among a form's answers.")
    form_back: PlainText = Field("Back to the previous question", description="The same.")
    rest_open: _Timed | None = Field(
        None, description="Before a rest with open eyes; may hold {seconds}."
    )
    rest_closed: _Timed | None = Field(None, description="The same with closed eyes.")
    rest_over: PlainText | None = Field(None, description="After that one.")
    debrief: PlainText | None = Field(
        None, description="A last page, which stays until it has been read. Empty: none."
    )
    undecided: PlainText = Field("nothing", description="The {answer} of a machine that abstained.")
    score: Annotated[_Text, _allowing("score")] = Field(
        "You were right on {score}% of this block.",
        description="After a block; {score} is the percentage of right answers.",
    )
    rest: _Numbered | None = Field(
        None, description="During a break; may hold the {block} just done, and {blocks}."
    )
    waiting: PlainText = Field(
        "Please wait.", description="While the session starts, and while others still read a page."
    )
    paused: PlainText = Field("Paused. Please stay seated.", description="During a pause.")
    back: PlainText | None = Field(
        None, description="Under the target, after a pause or a fault has held the group up."
    )
    end: Annotated[_Text, _allowing("score", "pay")] = Field(
        "That was the last block. Thank you!\nYou were right on {score}% and have earned {pay}.",
        description="The last page; may hold {score} and {pay}.",
    )
    unscored_end: Annotated[_Text, _allowing("pay")] = Field(
        "That was the last block. Thank you!",
        description="The last page where no scene has a label; may hold {pay}.",
    )

    @property
    def pictures(self) -> list[str]:
        return [page.image for page in self.instructions or () if page.image]

    @model_validator(mode="before")
    @classmethod
    def _as_published(cls, value: Any) -> Any:
        wanted = value.get("as_published") if isinstance(value, dict) else None
        if str(wanted).lower() not in ("true", "yes", "on", "y", "t", "1"):
            return value
        return value | {name: text for name, text in PUBLISHED.items() if value.get(name) is None}

    @field_serializer("instructions", mode="wrap")
    def _one_page_is_a_text(self, pages: _Pages | None, serialise: Any) -> Any:
        if pages is None or len(pages) > 1 or self.pictures:
            return serialise(pages)
        return pages[0].text if pages else ""
