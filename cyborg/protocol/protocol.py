"""The protocol: what happens in a session. The defaults are the published experiment's."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_serializer, model_validator

from cyborg.protocol.analysis import Analysis
from cyborg.protocol.blocks import Blocks, Pay, Stimuli
from cyborg.protocol.engines import Decoder, Fusion, Learning, Machine
from cyborg.protocol.names import NameOf
from cyborg.protocol.section import (
    CODE_PATTERN,
    AnyCase,
    Duration,
    Names,
    NoneInWords,
    OneOrMore,
    Seed,
    SettingError,
    Settings,
    none_in_words,
)
from cyborg.protocol.simulation import Simulation
from cyborg.protocol.steps.base import Usual
from cyborg.protocol.texts import Texts
from cyborg.protocol.timeline import Timeline
from cyborg.protocol.trial import Feedback, Look, RatingScale, Shown, Steps, Trial
from cyborg.util.plugins import DECODER, RULE, VISION, Kind

FORMAT = 3  # each only adds settings to the one before
AS_IN_FORMAT_1: dict[str, dict[str, Any]] = {
    "rating": {"as_published": True},
    "texts": {"as_published": True},
    "blocks": {"practice_as_published": True},
}
"""What cyborg 0.1 did where today's defaults differ."""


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
        usual = Usual(trial.fixation_ms, trial.scene_ms, self.rating.window_ms, self.version < 3)
        return Timeline.of(listed, usual)

    @property
    def duration_columns(self) -> list[str]:
        """The manifest's columns that say how long a step lasts, in any condition."""
        steps = (step for _, variant in self.variants() for step in variant.timeline().steps)
        return sorted({step.duration_column for step in steps if step.duration_column})

    @property
    def text_columns(self) -> list[str]:
        """The manifest's columns whose cells a step shows, in any condition."""
        return sorted({name for _, own in self.variants() for name in own.timeline().text_columns})

    @property
    def shown_as_feedback(self) -> tuple[str, ...]:
        return self.feedback.show if self.trial.steps[-1].feedback else ()

    @property
    def opinions_shown(self) -> set[str]:
        """Whose answers people see, as advice or as feedback."""
        line = self.timeline()
        advised = (source for n in (1, 2) if (step := line.advice(n)) for source in step.sources)
        return {*advised, *self.shown_as_feedback}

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
                (("conditions", n, "announce"), RULE, condition.announce)
                for n, condition in enumerate(self.conditions)
                if condition.announce
            ),
        ]
        return ((place, kind, name) for place, kind, name in named if kind.is_plugin(name))

    def plugin_versions(self) -> dict[str, str]:
        """Return the version of each distribution that brings one of its plugins."""
        return dict(kind.package(name) for _, kind, name in self.plugins())

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for section in ("machines", "conditions"):
            names = [each.name.lower() for each in getattr(self, section)]
            for index, name in enumerate(names):
                if name in names[:index]:
                    message = f"two are called {name}; give each its own name"
                    raise SettingError(message, section, index, "name")
        conditions = [condition.name for condition in self.conditions]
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
            if found := protocol.unanswerable(protocol.timeline()):
                raise SettingError(found[1], *(own or ("fusion", found[0])))
        return self

    def unanswerable(self, line: Timeline) -> tuple[str, str] | None:
        """Return a deadline that passes before the question of these steps, and the remedy."""
        shown_ms = 1e3 * line.seconds(line.main_scene, line.places("answer")[0])
        from_onset = line.deadline_from(1, 0, None) == 0
        for name in ("response_deadline_ms", "solo_response_deadline_ms"):
            limit_ms = getattr(self.fusion, name)
            if from_onset and limit_ms is not None and limit_ms <= shown_ms:
                return name, (
                    "the response deadline counts from the scene's onset, so nobody could "
                    f"answer; raise it above the {shown_ms:g} ms until the question"
                )
        return None
