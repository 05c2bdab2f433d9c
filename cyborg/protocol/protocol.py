"""The protocol: what happens in a session. The defaults are the published experiment's."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_serializer, model_validator

from cyborg.protocol.analysis import Analysis
from cyborg.protocol.blocks import Blocks, Stimuli
from cyborg.protocol.look import Look, RatingScale
from cyborg.protocol.names import NameOf
from cyborg.protocol.section import (
    CODE_PATTERN,
    AnyCase,
    Degrees,
    Duration,
    Names,
    NoneInWords,
    OneOrMore,
    Seed,
    SettingError,
    Settings,
    Share,
    none_in_words,
    some_of,
)
from cyborg.protocol.simulation import Simulation
from cyborg.protocol.step_order import order_faults
from cyborg.protocol.steps import PUBLISHED_STEPS, ListedStep
from cyborg.protocol.texts import Texts
from cyborg.protocol.timeline import Timeline
from cyborg.util.plugins import DECODER, RULE, VISION, Kind

Button = Annotated[Literal["left", "middle", "right"], AnyCase]
_PAPER_DECODER = {"epoch_rate_hz": 32, "fewest_trials": 24, "fewest_of_each": 4}
FORMAT = 3  # each only adds settings to the one before
AS_IN_FORMAT_1: dict[str, dict[str, Any]] = {
    "rating": {"as_published": True},
    "texts": {"as_published": True},
    "blocks": {"practice_as_published": True},
}
"""What cyborg 0.1 did where today's defaults differ."""
FeedbackKind = Literal["truth", "group", "machine", "teammates"]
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
    present_button: Button = Field("left", description="The mouse button for 'present'.")
    absent_button: Button = Field("right", description="The mouse button for 'absent'.")

    @model_validator(mode="after")
    def _two_buttons(self) -> Self:
        if self.present_button == self.absent_button:
            raise SettingError(
                f"both answers are on the {self.absent_button} button; give each its own",
                "absent_button",
            )
        return self


class Pay(Settings):
    """What a participant earns."""

    currency: str = Field("GBP", max_length=12, description="Shown before the amount.")
    base_amount: float = Field(16, ge=0, description="Paid to everyone.")
    bonus_amount: float = Field(4, ge=0, description="Paid in proportion to accuracy.")

    def earned(self, accuracy: float) -> str:
        return f"{self.currency} {self.base_amount + self.bonus_amount * accuracy:.2f}"


def _both(value: object) -> object:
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
        if self.engine == "paper" and self.fewest_of_each < 2:
            raise SettingError("CSP needs at least 2", "fewest_of_each")
        if self.scene_samples + self.answer_samples < 4:
            longer = "after_scene_ms" if self.lock == "scene" else "before_response_ms"
            raise SettingError("the epoch has under 4 samples; lengthen it", longer)
        return self


class Machine(Settings):
    """A machine that votes with the group."""

    name: str = Field("machine", pattern=CODE_PATTERN, description="What the tables call it.")
    engine: Annotated[str, NameOf(VISION, "table")] = Field(
        "default",
        description="sface recognises faces best in photos, and needs `cyborg models fetch`; "
        "default needs no download; paper is the published way; table reads votes from a file, for "
        "stimuli of any kind. Or a plugin's name.",
    )
    votes: str | None = Field(
        None,
        description="With engine table: a CSV of image and vote, and optionally weight and "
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

    @model_validator(mode="after")
    def _table_has_votes(self) -> Self:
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


class Feedback(Settings):
    """What participants are told after each trial's rating."""

    show: Shown = Field((), description="Any of these, or none.")
    duration_ms: Duration = Field(1000, gt=0, description="How long it shows.")


class Condition(Settings):
    """What differs in the blocks that carry it. An empty setting stays as in the protocol."""

    name: str = Field(pattern=CODE_PATTERN, description="What the tables call it.")
    steps: Steps | None = Field(None, description="Instead of trial.steps.")
    texts: Texts | None = Field(None, description="Those of the texts that differ.")
    announce: Annotated[str, NameOf(RULE, "auto")] | None = Field(
        None, description="For fusion.announce."
    )
    machines: Annotated[Names, BeforeValidator(lambda value: none_in_words(value) or [])] | None = (
        Field(None, description="The names of those machines that take part, or none.")
    )
    score_ms: Duration | None = Field(None, description="For blocks.score_ms; 0 hides the score.")
    feedback: Shown | None = Field(None, description="Instead of feedback.show; may be none.")
    feedback_ms: Duration | None = Field(None, gt=0, description="For feedback.duration_ms.")
    fixation_ms: Duration | None = Field(None, description="For trial.fixation_ms.")
    scene_ms: Duration | None = Field(None, gt=0, description="For trial.scene_ms.")
    rating_ms: Duration | None = Field(None, description="For rating.window_ms.")
    response_deadline_ms: Duration | None = Field(
        None, gt=0, description="For both of fusion's response deadlines."
    )

    @field_serializer("texts")
    def _own_texts(self, texts: Texts | None) -> dict[str, Any] | None:
        """The others are the protocol's, not the defaults."""
        return texts.model_dump(mode="json", exclude_unset=True) if texts else None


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


def _none_or_listed(value: object) -> object:
    return [] if none_in_words(value) is None else [value] if isinstance(value, dict) else value


_Word = Annotated[str, Field(min_length=1, max_length=40)]


class Protocol(Settings):
    """What happens in a session."""

    version: int = Field(FORMAT, ge=1, le=FORMAT, description="The format of this file.")
    name: str = Field("study", min_length=1, max_length=100, description="The study's name.")
    seed: Seed = Field(2019, description="Decides the order inside blocks, and coin tosses.")
    stimuli: Stimuli = Stimuli()
    blocks: Blocks = Blocks()
    answers: tuple[_Word, _Word] | None = Field(
        None,
        description="Words for the two answers, such as [same, different]. The first stands "
        "where a manifest's present, and a table's vote, is 1.",
    )
    trial: Trial = Trial()
    rating: RatingScale = RatingScale()
    look: Look = Look()
    texts: Texts = Texts()
    pay: Pay = Pay()
    decoder: Decoder = Decoder()
    machines: Annotated[
        tuple[Machine, ...],
        BeforeValidator(_none_or_listed, json_schema_input_type=list[Machine] | NoneInWords),
    ] = Field((Machine(),), max_length=8, description="The machines in the group, or none.")
    learning: Learning = Learning()
    feedback: Feedback = Feedback()
    conditions: Annotated[tuple[Condition, ...], OneOrMore] = Field(
        (),
        max_length=12,
        description="The blocks carry these in turn, in an order that is balanced over sessions.",
    )
    conditions_assigned: Annotated[Literal["within", "between"], AnyCase] = Field(
        "within",
        description="within gives each group every condition. between gives each session one, in "
        "turn.",
    )
    fusion: Fusion = Fusion()
    analysis: Analysis = Analysis()
    simulation: Simulation = Simulation()

    def under(self, condition: str | None) -> "Protocol":
        """Return the protocol as it is in a block that carries this condition."""
        if condition is None:
            return self
        own = next(each for each in self.conditions if each.name == condition)
        limit_ms = own.response_deadline_ms
        changes: dict[str, dict[str, object]] = {
            "feedback": {"show": own.feedback, "duration_ms": own.feedback_ms},
            "trial": {"steps": own.steps, "fixation_ms": own.fixation_ms, "scene_ms": own.scene_ms},
            "texts": own.texts.model_dump(exclude_unset=True) if own.texts else {},
            "blocks": {"score_ms": own.score_ms},
            "rating": {"window_ms": own.rating_ms},
            "fusion": {
                "announce": own.announce,
                "response_deadline_ms": limit_ms,
                "solo_response_deadline_ms": limit_ms,
            },
        }
        stated = {
            section: {name: value for name, value in settings.items() if value is not None}
            for section, settings in changes.items()
        }
        sections = {name: getattr(self, name).changed(**new) for name, new in stated.items() if new}
        named = None if own.machines is None else [name.lower() for name in own.machines]
        machines = tuple(m for m in self.machines if named is None or m.name.lower() in named)
        # How these sections go together was checked for every condition as the protocol loaded.
        return self.model_copy(update=sections | {"machines": machines})

    def variants(self) -> Iterator[tuple[tuple[str | int, ...], "Protocol"]]:
        """Yield the protocol as it is without a condition and under each, with where that is."""
        yield (), self
        for index, condition in enumerate(self.conditions):
            yield ("conditions", index), self.under(condition.name)

    def timeline(self) -> Timeline:
        trial, listed = self.trial, [step.settings for step in self.trial.steps]
        return Timeline.of(listed, trial.fixation_ms, trial.scene_ms, self.rating.window_ms)

    @property
    def shown_as_feedback(self) -> tuple[str, ...]:
        return self.feedback.show if self.trial.steps[-1].feedback else ()

    @property
    def surely_heeds_machines(self) -> bool:
        """Whether the announced rule counts their votes, whichever seats have EEG."""
        rules = set(self.fusion.rules if self.fusion.announce == "auto" else [self.fusion.announce])
        return "bayes" in rules or not rules & {"majority", "bci", "reported"}

    @property
    def answer_words(self) -> dict[bool, str]:
        """For the operator's screens and reports."""
        return dict(zip((True, False), self.answers or ("present", "absent"), strict=True))

    def plugins(self) -> Iterator[tuple[tuple[str | int, ...], Kind, str]]:
        """Yield the place, the kind and the name wherever a setting names a plugin."""
        named: list[tuple[tuple[str | int, ...], Kind, str]] = [
            (("decoder", "engine"), DECODER, self.decoder.engine),
            *((("machines", n, "engine"), VISION, m.engine) for n, m in enumerate(self.machines)),
            *((("fusion", "rules", n), RULE, rule) for n, rule in enumerate(self.fusion.rules)),
            (("fusion", "announce"), RULE, self.fusion.announce),
            *(
                (("conditions", n, "announce"), RULE, each.announce)
                for n, each in enumerate(self.conditions)
                if each.announce
            ),
        ]
        return ((place, kind, name) for place, kind, name in named if kind.is_plugin(name))

    def plugin_versions(self) -> dict[str, str]:
        """Return the version of each distribution that brings one of its plugins."""
        return dict(kind.package(name) for _, kind, name in self.plugins())

    @model_validator(mode="before")
    @classmethod
    def _answers_may_stand_in_trial(cls, value: Any) -> Any:
        trial = value.get("trial") if isinstance(value, dict) else None
        if isinstance(trial, dict) and "answers" in trial and "answers" not in value:
            others = {name: each for name, each in trial.items() if name != "answers"}
            return value | {"trial": others, "answers": trial["answers"]}
        return value

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for section in ("machines", "conditions"):
            names = [each.name.lower() for each in getattr(self, section)]
            for index, name in enumerate(names):
                if name in names[:index]:
                    message = f"two are called {name}; give each its own name"
                    raise SettingError(message, section, index, "name")
        conditions = [each.name for each in self.conditions]
        for name in (name for name in self.simulation.effects if name not in conditions):
            remedy = (
                f"name one of {', '.join(conditions)}" if conditions else "add it, or remove this"
            )
            raise SettingError(
                f"there is no condition {name}; {remedy}", "simulation", "effects", name
            )
        if self.answers and self.answers[0].lower() == self.answers[1].lower():
            raise SettingError("give two different words", "answers")
        return self

    @model_validator(mode="after")
    def _can_be_done(self) -> Self:
        for own, protocol in self.variants():
            line = protocol.timeline()
            question = line.places("answer")[0]
            shown_ms = 1e3 * line.seconds(line.main_scene, question)
            from_onset = line.deadline_from(1, 0, None) == 0
            for name in ("response_deadline_ms", "solo_response_deadline_ms"):
                limit_ms = getattr(protocol.fusion, name)
                if from_onset and limit_ms is not None and limit_ms <= shown_ms:
                    raise SettingError(
                        "the response deadline counts from the scene's onset, so nobody could "
                        f"answer; raise it above the {shown_ms:g} ms until the question",
                        *(own or ("fusion", name)),
                    )
        return self
