"""What simulated people and amplifiers are like."""

from typing import Annotated

from pydantic import Field

from cyborg.protocol.section import Duration, Settings, Share


class Simulation(Settings):
    """Simulated people and amplifiers. A real session ignores this section."""

    sensitivity: Share = Field(0.569, description="People's mean share of targets found.")
    sensitivity_sd: float = Field(0.109, ge=0, le=0.3, description="Its spread between people.")
    specificity: Share = Field(0.774, description="Their mean share of right 'absent' answers.")
    specificity_sd: float = Field(0.158, ge=0, le=0.3, description="Its spread between people.")
    shared_difficulty: float = Field(
        0.43,
        ge=0,
        le=1,
        description="How much of a scene's difficulty is the same for everyone. The default makes "
        "two people disagree as often as published.",
    )
    unhurried_gain: float = Field(
        2.5,
        ge=1,
        le=10,
        description="The rates above hold for a scene of 300 ms. With all the time they want, "
        "people's d-prime is this many times as high. 1 makes viewing time count for nothing.",
    )
    difficulty_column: str = Field(
        "difficulty",
        description="A column of the manifest, in standard deviations about 0. Each unit above 0 "
        "halves d-prime, and each below doubles it. A cell without a number counts as 0.",
    )
    effects: dict[str, Annotated[float, Field(ge=-1, le=1)]] = Field(
        {}, description="What a condition adds to everyone's accuracy, as in {informed: 0.05}."
    )
    follows_advice_share: float = Field(
        0.5,
        ge=0,
        le=1,
        description="How often a person gives way when most of the other opinions on their screen "
        "differ from their own. A tie moves nobody.",
    )
    follows_confidence_share: float = Field(
        0,
        ge=0,
        le=1,
        description="How far people's mean rating moves towards the confidence that others have "
        "shown in this block.",
    )
    insight_effects: dict[str, Annotated[float, Field(ge=-100, le=100)]] = Field(
        {}, description="What a condition adds to rating_drop_percent, as in {real: 8}."
    )
    form_effects: dict[str, Annotated[float, Field(ge=-15, le=15)]] = Field(
        {}, description="What a condition adds to the score of the forms after it, in points."
    )
    response_ms: Duration = Field(900, gt=0, description="Median time from scene to click.")
    slower_when_wrong_ms: Duration = Field(100, description="Added to it on errors.")
    rating_drop_percent: float = Field(
        12, ge=0, le=100, description="How much lower ratings are on errors."
    )
    reading_ms: Duration = Field(1500, description="Time spent on a page before the click.")
    error_potential_uv: float = Field(
        15,
        ge=0,
        le=200,
        description="Mean peak of the potential that follows an error; may be 0. With the default, "
        "the default decoder's AUC is about 0.7.",
    )
    scene_potential_uv: float = Field(
        0,
        ge=0,
        le=200,
        description="The same for a positivity after each scene that a person judges rightly on "
        "their own: something to find with decoder.lock: scene.",
    )
    rating_potential_uv: float = Field(
        0,
        ge=0,
        le=200,
        description="By how much a potential after the scene grows with one SD of the rating: "
        "something to find with decoder.learns: rating.",
    )
    blinks_per_minute: float = Field(15, ge=0, le=120, description="Mean rate of blinks.")
    mains_hz: float = Field(50, gt=0, description="Frequency of the mains hum.")
