"""Where a session's scenes come from, and how they are put into blocks."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cyborg.protocol.section import (
    AnyCase,
    Duration,
    Names,
    SettingError,
    Settings,
    Share,
)


class Drawing(Settings):
    """Scenes of drawn faces, made anew for each session from the protocol's seed."""

    blocks: int = Field(2, ge=1, le=50, description="Blocks to draw, each with its own target.")
    scenes_per_block: int = Field(24, ge=2, le=500, description="Scenes in each block.")
    present_share: Share = Field(0.25, description="Share of scenes that hold the target.")
    width_px: int = Field(800, ge=480, le=4096, description="Width of a scene.")
    height_px: int = Field(600, ge=360, le=4096, description="Height of a scene.")
    faces: int = Field(4, ge=1, le=8, description="People in a scene who face the camera.")
    levels: int = Field(1, ge=1, le=30, description="Of noise over each scene, for a staircase.")


class Stimuli(Settings):
    """Where the scenes come from. `--stimuli` on the command line overrides both settings."""

    folder: str | None = Field(
        None, description="A stimulus set: a folder with manifest.csv, relative to this file."
    )
    draw: Drawing | None = Field(None, description="Draw scenes instead of reading a set.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.folder is not None and self.draw is not None:
            raise SettingError("folder and draw exclude each other; remove one", "draw")
        return self


class Blocks(Settings):
    """The order of things."""

    names: Names = Field((), description="The set's blocks to use. Empty takes all of them.")
    trials: int | None = Field(
        None,
        ge=1,
        description="Trials in a block, keeping its share of targets. Empty takes every scene.",
    )
    repeats: int = Field(
        1,
        ge=1,
        le=100,
        description="Go through those trials this many times in the block, each in a new order.",
    )
    order: Annotated[Literal["balanced", "listed"], AnyCase] = Field(
        "balanced",
        description="balanced gives each new session of the study the next row of a balanced "
        "Latin square; listed keeps the order of names, or else the manifest's.",
    )
    practice_blocks: int = Field(2, ge=0, le=20, description="Blocks in a practice.")
    practice_trials: int = Field(10, ge=1, le=500, description="Trials in a practice block.")
    practice_as_published: bool = Field(
        False,
        description="Practise on scenes that are scored later, with the protocol's feedback. "
        "Otherwise on the set's practice scenes if it has any, and without feedback if not.",
    )
    practice_feedback: bool = Field(
        True,
        description="On practice scenes that are not scored later, tell the right answer as well "
        "as what feedback.show names.",
    )
    practice_pass_share: float | None = Field(
        None,
        gt=0,
        le=1,
        description="The group practises one more block unless everyone got this share of the last "
        "one right. Empty: no pass mark.",
    )
    practice_further_tries: int = Field(
        2, ge=1, le=10, description="At most so many such blocks; then the session goes on anyway."
    )
    score_ms: Duration = Field(4000, description="How long a block's score shows. 0 hides it.")
    break_every_blocks: int = Field(
        1, ge=0, description="Offer a break after every so many blocks. 0 means no breaks."
    )
    shortest_break_ms: Duration = Field(0, description="A click cannot end a break before this.")
    shortest_page_ms: Duration = Field(
        300, description="A page ignores clicks for this long, so a double click skips none."
    )
    end_ms: Duration = Field(8000, description="How long the last page, with the pay, shows.")

    @model_validator(mode="after")
    def _practice_to_pass(self) -> Self:
        if self.practice_pass_share and not self.practice_blocks:
            message = "there is no practice to pass; raise practice_blocks, or remove this"
            raise SettingError(message, "practice_pass_share")
        return self


class Pay(Settings):
    """What a participant earns."""

    currency: str = Field("GBP", max_length=12, description="Shown before the amount.")
    base_amount: float = Field(16, ge=0, description="Paid to everyone.")
    bonus_amount: float = Field(4, ge=0, description="Paid in proportion to accuracy.")

    def earned(self, accuracy: float) -> str:
        return f"{self.currency} {self.base_amount + self.bonus_amount * accuracy:.2f}"
