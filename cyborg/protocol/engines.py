"""The settings of the decoder, the machines and fusion, and of when they learn."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cyborg.protocol.names import NameOf
from cyborg.protocol.section import (
    CODE_PATTERN,
    AnyCase,
    Duration,
    OneOrMore,
    SettingError,
    Settings,
    Share,
)
from cyborg.util.plugins import DECODER, RULE, VISION

_PAPER_DECODER = {"epoch_rate_hz": 32, "fewest_trials": 24, "fewest_of_each": 4}


def _both(value: object) -> object:
    """Take `lock: [answer, scene]` for `both`."""
    words = {str(each).lower() for each in value} if isinstance(value, list) else None
    return value if words is None else "both" if words == {"answer", "scene"} else " ".join(words)


class Decoder(Settings):
    """From a person's EEG to the weight of their vote."""

    engine: Annotated[str, NameOf(DECODER)] = Field(
        "default",
        description="default finds waves and band power, adds the response time and is calibrated; "
        "paper is the published CSP and logistic regression. Or a plugin's name.",
    )
    lock: Annotated[Literal["answer", "scene", "both"], AnyCase, BeforeValidator(_both)] = Field(
        "answer", description="What epochs are locked to: the first answer, the scene, or both."
    )
    learns: Annotated[Literal["correct", "rating"], AnyCase] = Field(
        "correct",
        description="To tell right answers from wrong, or a person's high ratings from their low "
        "ones. rating needs lock: scene. Either way, it gives the chance of being right.",
    )
    highpass_hz: float = Field(0.15, ge=0.01, description="Lower edge of the band-pass.")
    lowpass_hz: float = Field(40, gt=0, description="Upper edge of the band-pass.")
    before_response_ms: float = Field(
        1000, ge=0, le=10_000, description="The epoch starts this long before the click."
    )
    after_response_ms: float = Field(
        500, ge=0, le=10_000, description="The epoch ends this long after the click."
    )
    after_scene_ms: float = Field(
        800,
        ge=100,
        le=5000,
        description="An epoch locked to the scene lasts this long from its onset.",
    )
    baseline_ms: float = Field(
        200, ge=10, le=5000, description="The mean of this long before the scene is subtracted."
    )
    epoch_rate_hz: float = Field(
        64, ge=4, le=512, description="Sampling rate of an epoch. With engine paper it is 32."
    )
    inverse_penalty: float = Field(
        1.0, gt=0, description="The paper engine's C: smaller is a stronger L2 penalty."
    )
    fewest_trials: int = Field(
        6, ge=4, description="Closed trials before a first model. With engine paper it is 24."
    )
    fewest_of_each: int = Field(
        0,
        ge=0,
        description="Right answers, and wrong ones, before a first model. With paper it is 4.",
    )
    neutral_weight: Share = Field(
        0.72,
        description="The weight of a vote that has no decoded confidence, or no rating in time. "
        "It is also the accuracy that the default engine first expects: the published mean.",
    )

    @model_validator(mode="before")
    @classmethod
    def _as_published(cls, value: Any) -> Any:
        paper = isinstance(value, dict) and str(value.get("engine")).strip().lower() == "paper"
        return _PAPER_DECODER | value if paper else value

    @property
    def scene_samples(self) -> int:
        """An epoch holds these first, and then those around the answer."""
        return round(self.after_scene_ms * self.epoch_rate_hz / 1e3) * (self.lock != "answer")

    @property
    def answer_samples(self) -> int:
        span_ms = self.before_response_ms + self.after_response_ms
        return round(span_ms * self.epoch_rate_hz / 1e3) * (self.lock != "scene")

    def epoch_end(self, onset: float, click: float) -> float:
        """Return when all that a confidence needs has happened, the click included."""
        after_click_s = self.after_response_ms / 1e3 * (self.lock != "scene")
        return max(click + after_click_s, onset + self.scene_samples / self.epoch_rate_hz)

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.highpass_hz >= self.lowpass_hz:
            raise SettingError(f"keep it below lowpass_hz ({self.lowpass_hz:g})", "highpass_hz")
        if self.learns == "rating" and self.lock != "scene":
            message = "an epoch around the answer would hold the rating's movement; add lock: scene"
            raise SettingError(message, "learns")
        if self.engine == "paper" and self.fewest_of_each < 2:
            raise SettingError("CSP needs at least 2", "fewest_of_each")
        if self.scene_samples + self.answer_samples < 4:
            longer = "after_scene_ms" if self.lock == "scene" else "before_response_ms"
            raise SettingError("the epoch has under 4 samples; lengthen it", longer)
        return self


Accuracy = Annotated[float, Field(ge=0, le=1)]


class Figures(Settings):
    """A scripted machine's figures in one condition. They may also stand beside its name, as in
    `machines: [{name: partner, accuracy: 0.6}]`."""

    accuracy: Accuracy | None = Field(None, description="Instead of its own.")
    mean_confidence: Share | None = Field(None, description="The same.")


class Machine(Settings):
    """A machine that votes with the group."""

    name: str = Field("machine", pattern=CODE_PATTERN, description="What the tables call it.")
    engine: Annotated[str, NameOf(VISION, "table", "scripted")] = Field(
        "default",
        description="sface recognises faces best in photos, and needs `cyborg models fetch`; "
        "default needs no download; paper is the published way; table reads votes from a file, for "
        "stimuli of any kind; scripted has the accuracy and confidence that you set. Or a "
        "plugin's name.",
    )
    votes: str | None = Field(
        None,
        description="With engine table: a table of image and vote, and optionally weight and "
        "p_present, relative to this file.",
    )
    weights: str | None = Field(
        None,
        description="A folder with the engine's face models, relative to this file. Empty takes "
        "those that were installed or, for sface, fetched. A plugin is handed the folder, for "
        "files of its own.",
    )
    first_threshold: Share | None = Field(
        None, description="The distance threshold until one is learnt. Empty: the engine's own."
    )
    criterion: Annotated[Literal["accuracy", "f1", "kappa"], AnyCase] = Field(
        "accuracy", description="What the learnt threshold maximises on the closed trials."
    )
    fewest_of_each: int = Field(
        4, ge=1, description="Closed trials with the target, and without, before learning starts."
    )

    accuracy: Accuracy | None = Field(
        None, description="With engine scripted: its share of right votes, in every block."
    )
    mean_confidence: Share | None = Field(
        None, description="With engine scripted: how sure it claims to be. Empty: its accuracy."
    )
    shown_as: Annotated[Literal["machine", "teammate"], AnyCase] = Field(
        "machine", description="teammate passes it off as a person, which deceives participants."
    )

    @property
    def looks(self) -> bool:
        """Whether it votes by a scene's pixels."""
        return self.engine not in ("table", "scripted")

    @property
    def claims(self) -> float:
        """A scripted machine's mean confidence."""
        return self.mean_confidence or self.accuracy or 0.0

    @model_validator(mode="after")
    def _table_has_votes(self) -> Self:
        scripted = self.engine == "scripted"
        if scripted != (self.accuracy is not None) or (self.mean_confidence and not scripted):
            message = "engine: scripted and accuracy go together, as in `accuracy: 0.75`"
            raise SettingError(message, "accuracy" if self.accuracy else "engine")
        if (self.engine == "table") != (self.votes is not None):
            raise SettingError("engine: table and votes go together; give both or neither", "votes")
        return self


class Learning(Settings):
    """When the decoders, the machines' thresholds and the bayes rule learn, and from where."""

    when: Annotated[Literal["trial", "block", "never"], AnyCase] = Field(
        "trial",
        description="After every trial, between blocks, or never. With never, a manifest may "
        "leave present empty.",
    )
    prior: str | None = Field(
        None, description="A model from `cyborg train` to start from, relative to this file."
    )


class Fusion(Settings):
    """The group's decision, and how long it waits."""

    rules: Annotated[tuple[Annotated[str, NameOf(RULE)], ...], OneOrMore] = Field(
        RULE.built_in,
        min_length=1,
        description="The rules to record, plugins' too. One whose input the session lacks is left "
        "out.",
    )
    announce: Annotated[str, NameOf(RULE, "auto")] = Field(
        "auto",
        description="The rule that speaks for the group. auto takes the first available of "
        "bayes, bci_resnet, bci, majority_resnet, majority, paired and reported, then of the "
        "plugins among the rules.",
    )
    target_share: Share = Field(
        0.25, description="The share of targets that bayes expects before any trial has closed."
    )
    miss_cost: float = Field(
        1.0,
        ge=0.001,
        le=1000,
        description="How many false alarms a miss is as bad as. With 3, bayes says present from a "
        "probability of 0.25 on.",
    )
    response_deadline_ms: Duration | None = Field(
        5000, gt=0, description="In a group, from the scene's onset to the click. Empty: no limit."
    )
    solo_response_deadline_ms: Duration | None = Field(
        None, gt=0, description="The same for a person alone. Empty: no limit."
    )
    marker_deadline_ms: Duration = Field(
        500, description="How long after the response deadline a timely click may still arrive."
    )
    machine_deadline_ms: Duration = Field(
        2000, description="From the scene's onset to the machine's vote."
    )
    confidence_deadline_ms: Duration = Field(
        1000, description="From the end of an epoch to its confidence."
    )
    rating_deadline_ms: Duration = Field(
        500, description="From the end of the rating window to the rating."
    )

    def response_limit_s(self, people: int) -> float:
        limit_ms = self.solo_response_deadline_ms if people == 1 else self.response_deadline_ms
        return float("inf") if limit_ms is None else limit_ms / 1e3
