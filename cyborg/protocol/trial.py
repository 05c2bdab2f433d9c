"""The settings of one trial: its steps, its screens' look, the rating scale and feedback."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from cyborg.protocol.forms import Label
from cyborg.protocol.section import (
    AnyCase,
    Degrees,
    Duration,
    OneOrMore,
    SettingError,
    Settings,
    some_of,
)
from cyborg.protocol.steps.listed import PUBLISHED_STEPS, ListedStep, order_faults

Button = Annotated[Literal["left", "middle", "right"], AnyCase]

FeedbackKind = Literal["truth", "group", "machine", "teammates", "ratings", "decoded"]
Decoded = Annotated[Literal["real", "sham"], AnyCase]
Shown = Annotated[tuple[FeedbackKind, ...], some_of(FeedbackKind)]


def _can_be_run(steps: tuple[ListedStep, ...]) -> tuple[ListedStep, ...]:
    for place, fault in order_faults([step.settings for step in steps]):
        raise SettingError(fault, *(() if place is None else (place,)))
    return steps


Steps = Annotated[
    tuple[ListedStep, ...], OneOrMore, Field(max_length=30), AfterValidator(_can_be_run)
]


class Trial(Settings):
    """One trial. Its steps take their defaults from the other settings."""

    steps: Steps = Field(
        PUBLISHED_STEPS,
        description="What happens, in order. By default fixation, scene, answer, rating, feedback.",
    )
    gap_ms: Duration = Field(
        50, description="Blank screen before the cross, in which the start reaches every seat."
    )
    fixation_ms: Duration = Field(1000, description="How long the cross shows.")
    scene_ms: Duration = Field(
        300, gt=0, description="How long the scene shows, rounded to whole frames."
    )
    too_slow_ms: Duration = Field(
        750, description="How long a person who missed the deadline is told so. 0 hides it."
    )
    scene_width_deg: Degrees = Field(14.4, description="The scene's width in visual angle.")
    scene_height_deg: Degrees = Field(
        11.0,
        description="The scene's height. An image whose shape differs from this box by over 5% "
        "is fitted inside it, not stretched.",
    )
    target_deg: Degrees = Field(4.0, description="The longer side of the target's photo.")
    present_button: Button = Field("left", description="The mouse button for the first of answers.")
    absent_button: Button = Field("right", description="The mouse button for the second.")

    @model_validator(mode="after")
    def _two_buttons(self) -> Self:
        if self.present_button == self.absent_button:
            raise SettingError(
                f"both answers are on the {self.absent_button} button; give each its own",
                "absent_button",
            )
        return self


class Feedback(Settings):
    """What participants are told after each trial's rating."""

    show: Shown = Field(
        (),
        description="Any of these, or none. ratings are everyone's, with their answers; decoded is "
        "a person's own confidence from EEG.",
    )
    decoded: Decoded = Field(
        "real",
        description="sham shows the EEG's evidence of an earlier trial with the same answer.",
    )
    duration_ms: Duration = Field(1000, gt=0, description="How long it shows.")


class RatingScale(Settings):
    """The confidence that people state with the wheel."""

    window_ms: Duration = Field(4000, description="Time to set the rating. 0 asks for none.")
    scale: tuple[Label, ...] = Field(
        (),
        max_length=21,
        description="Labels from low to high, instead of a percentage. Tables have them as even "
        "steps from 0 to 100.",
    )
    step_percent: int = Field(10, ge=1, le=100, description="Change for one notch of the wheel.")
    start_percent: int = Field(0, ge=0, le=100, description="Where the scale starts.")
    width_deg: Degrees = Field(12.0, description="Length of the scale.")
    as_published: bool = Field(
        False,
        description="A bare scale that stays for its whole window, and counts where it stands even "
        "if it was not touched. Otherwise its ends are labelled, a click confirms it, and an "
        "untouched one is a missing rating.",
    )

    @property
    def points(self) -> list[int]:
        """The percentages at which it can stand. A step that all but reaches an end goes to it."""
        if self.scale:
            return [round(100 * n / (len(self.scale) - 1)) for n in range(len(self.scale))]
        step, start = self.step_percent, self.start_percent
        inner = (n for n in range(start % step, 100, step) if step / 4 < n < 100 - step / 4)
        return sorted({0, *inner, start, 100})

    def nearest(self, percent: float) -> int:
        return min(self.points, key=lambda point: abs(point - percent))

    def label(self, percent: int | None) -> str:
        """Return the words of a rating, if the scale has any."""
        if percent is None or not self.scale:
            return ""
        return self.scale[self.points.index(self.nearest(percent))]

    @model_validator(mode="after")
    def _has_two_ends(self) -> Self:
        if len(self.scale) == 1:
            raise SettingError("list at least two labels, as [guess, sure]", "scale")
        if self.scale and self.as_published:
            raise SettingError("the published scale has no labels; remove as_published", "scale")
        return self


class Look(Settings):
    """Colours and sizes."""

    background_percent: float = Field(0, ge=0, le=100, description="0 is black, 100 white.")
    cross_percent: float = Field(50, ge=0, le=100, description="Grey level of the cross.")
    text_percent: float = Field(80, ge=0, le=100, description="Grey level of text and scale.")
    cross_deg: Degrees = Field(0.8, description="Width and height of the cross.")
    text_deg: Degrees = Field(0.5, description="Height of a line of text.")
    font: str | None = Field(
        None,
        description="The name of an installed font. Empty: the system's own, or else one that has "
        "all letters of the texts.",
    )
