"""The protocol: what happens in a session. The defaults are the published experiment's."""

from collections.abc import Iterator
from itertools import groupby
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_serializer, model_validator

from cyborg.protocol.analysis import Analysis, Primary
from cyborg.protocol.blocks import Blocks, Pay, Stimuli
from cyborg.protocol.engines import Decoder, Figures, Fusion, Learning, Machine
from cyborg.protocol.forms import Form
from cyborg.protocol.names import NameOf
from cyborg.protocol.parts import USUAL_PARTS, Part, part_faults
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
from cyborg.protocol.staircase import Staircase
from cyborg.protocol.steps.base import Usual
from cyborg.protocol.texts import Texts
from cyborg.protocol.timeline import Timeline
from cyborg.protocol.trial import Decoded, Feedback, Look, RatingScale, Shown, Steps, Trial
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
    figures: dict[str, Figures] = Field({}, description="By the name of a scripted machine.")
    decoded: Decoded | None = Field(None, description="For feedback.decoded.")
    score_ms: Duration | None = Field(None, description="For blocks.score_ms; 0 hides the score.")
    feedback: Shown | None = Field(None, description="Instead of feedback.show; may be none.")
    feedback_ms: Duration | None = Field(None, gt=0, description="For feedback.duration_ms.")
    fixation_ms: Duration | None = Field(None, description="For trial.fixation_ms.")
    scene_ms: Duration | None = Field(None, gt=0, description="For trial.scene_ms.")
    rating_ms: Duration | None = Field(None, description="For rating.window_ms.")
    response_deadline_ms: Duration | None = Field(
        None, gt=0, description="For both of fusion's response deadlines."
    )

    @model_validator(mode="before")
    @classmethod
    def _figures_beside_names(cls, value: Any) -> Any:
        machines = value.get("machines") if isinstance(value, dict) else None
        machines = [machines] if isinstance(machines, dict) else machines
        if not isinstance(machines, list) or not any(isinstance(each, dict) for each in machines):
            return value
        listed = [dict(each) if isinstance(each, dict) else {"name": each} for each in machines]
        figures = {str(each.pop("name", "")).lower(): each for each in listed}
        return value | {"machines": [*figures], "figures": {n: f for n, f in figures.items() if f}}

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
    session: tuple[Part, ...] = Field(
        (),
        max_length=100,
        description="Its parts, in order. Empty: instructions, practice, blocks.",
    )
    forms: dict[Annotated[str, Field(pattern=CODE_PATTERN)], Form] = Field(
        {}, max_length=30, description="Questionnaires by name, each a list of items."
    )
    stimuli: Stimuli = Stimuli()
    blocks: Blocks = Blocks()
    answers: tuple[_Word, _Word] | None = Field(
        None,
        description="Words for the two answers, such as [same, different]. The first stands "
        "where a manifest's present, and a table's vote, is 1.",
    )
    trial: Trial = Trial()
    staircase: Staircase = Staircase()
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
    blind: bool = Field(
        False,
        description="Keep the conditions from the operator. Between sessions, they are then drawn "
        "by lot, in rounds that have each once.",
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
            "feedback": {
                "show": own.feedback,
                "duration_ms": own.feedback_ms,
                "decoded": own.decoded,
            },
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
        figures = {name: each.model_dump(exclude_none=True) for name, each in own.figures.items()}
        machines = tuple(
            machine.model_copy(update=figures.get(machine.name.lower()))
            for machine in self.machines
            if named is None or machine.name.lower() in named
        )
        # How these sections go together was checked for every condition as the protocol loaded.
        return self.model_copy(update=sections | {"machines": machines})

    def variants(self) -> Iterator[tuple[tuple[str | int, ...], "Protocol"]]:
        """Yield the protocol as it is without a condition and under each, with where that is."""
        yield (), self
        for index, condition in enumerate(self.conditions):
            yield ("conditions", index), self.under(condition.name)

    def parts(self, visit: int = 1) -> dict[int, Part]:
        """Return a visit's parts, by their place in the protocol's list."""
        listed = enumerate(self.session or USUAL_PARTS)
        return {index: part for index, part in listed if visit in (part.visits or (visit,))}

    @property
    def balanced_conditions(self) -> list[str]:
        """Those that are dealt out. One that a part fixes stays out, if two others are left."""
        names = [condition.name for condition in self.conditions]
        fixed = {part.condition for part in self.session if part.blocks}
        free = [name for name in names if name not in fixed]
        return free if len(free) > 1 else names

    @property
    def between_conditions(self) -> list[str]:
        """Those of which a session has only one."""
        return self.balanced_conditions if self.conditions_assigned == "between" else []

    def is_paired(self, primary: Primary) -> bool:
        """Whether the same people give both sides of a test."""
        return not (primary.contrast and {*primary.contrast} <= {*self.between_conditions})

    @property
    def fixed_order(self) -> list[str]:
        """The conditions that parts fix, in their order, if the session has any other."""
        carried = [part.condition for part in self.session if part.blocks]
        order = [name or "the others" for name, _ in groupby(carried)]
        return order if len(order) > 1 else []

    @property
    def deceptions(self) -> list[str]:
        """A sentence for each way in which participants are led to believe what is not so."""
        found = []
        for machine in self.machines:
            if machine.shown_as == "teammate":
                found.append(f"The program {machine.name} is presented as a human teammate.")
            elif machine.engine == "scripted":
                found.append(
                    f"The machine {machine.name} does not judge the scenes; its answers are "
                    "scripted."
                )
        names: list[str | None] = [condition.name for condition in self.conditions]
        for name in names or [None]:
            if self.under(name).feedback.decoded == "sham":
                found.append(
                    f"{f'In the condition {name}, the' if name else 'The'} value that is presented "
                    "as a person's decoded confidence is a sham: it has the EEG's evidence of an "
                    "earlier trial."
                )
        return found

    @property
    def has_staircase(self) -> bool:
        return any(variant.timeline().moves_staircase for _, variant in self.variants())

    def seats_machine(self, name: str) -> bool:
        return any(machine.name == name for machine in self.machines)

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
        return {*advised, *self.shown_as_feedback} - {"decoded"}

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
        effects = ("effects", "insight_effects", "form_effects")
        named = ((kind, name) for kind in effects for name in getattr(self.simulation, kind))
        for kind, name in (each for each in named if each[1] not in conditions):
            remedy = (
                f"name one of {', '.join(conditions)}" if conditions else "add it, or remove this"
            )
            raise SettingError(f"there is no condition {name}; {remedy}", "simulation", kind, name)
        if self.answers and self.answers[0].lower() == self.answers[1].lower():
            raise SettingError("give two different words", "answers")
        return self

    @model_validator(mode="after")
    def _parts_can_be_run(self) -> Self:
        conditions = [condition.name for condition in self.conditions]
        for visit in sorted({1, *(visit for part in self.session for visit in part.visits)}):
            for fault in part_faults(self.parts(visit), self.forms, conditions):
                raise fault
        for name, form in self.forms.items():
            ids = [item.id.lower() for item in form]
            for index in (index for index, each in enumerate(ids) if each in ids[:index]):
                message = f"two items are called {ids[index]}; give each its own id"
                raise SettingError(message, "forms", name, index, "id")
        return self

    @model_validator(mode="after")
    def _can_be_done(self) -> Self:
        for own, protocol in self.variants():
            line = protocol.timeline()
            if found := protocol.unanswerable(line):
                raise SettingError(found[1], *(own or found[0]))
            if not self.rating.scale and any(
                line.answer(n + 1).with_rating for n in range(line.stages)
            ):
                message = "with_rating needs labels; add them, as `rating: {scale: [guess, sure]}`"
                raise SettingError(message, *(own or ("trial", "steps")))
        return self

    def unanswerable(self, line: Timeline) -> tuple[tuple[str, str], str] | None:
        """Return a setting that the question of these steps comes too late or too early for, and
        the remedy."""
        shown_ms = 1e3 * line.seconds(line.main_scene, line.places("answer")[0])
        from_onset = line.deadline_from(1, 0, None) == 0
        for name in ("response_deadline_ms", "solo_response_deadline_ms"):
            limit_ms = getattr(self.fusion, name)
            if from_onset and limit_ms is not None and limit_ms <= shown_ms:
                return ("fusion", name), (
                    "the response deadline counts from the scene's onset, so nobody could "
                    f"answer; raise it above the {shown_ms:g} ms until the question"
                )
        least_ms = 1e3 * line.shortest().seconds(line.main_scene, line.places("answer")[0])
        known = not any(step.duration_column for step in line.steps)
        if self.decoder.learns == "rating" and known and least_ms < self.decoder.after_scene_ms:
            return ("decoder", "learns"), (
                f"the question can come {least_ms:g} ms after the scene's onset, so a hand would "
                "move within the epoch; put a blank before the answer, or shorten after_scene_ms"
            )
        return None
