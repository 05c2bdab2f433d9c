"""The parts of a session, such as a form, a rest or some blocks."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from cyborg.protocol.section import AnyCase, NamedEntry, Names, OneOrMore, SettingError, Settings
from cyborg.protocol.texts import PlainText

MOST_VISITS = 99
Visit = Annotated[int, Field(ge=1, le=MOST_VISITS)]
_KINDS = ("form", "rest", "instructions", "practice", "blocks")


class Rest(Settings):
    """Resting EEG. It begins once everybody has read what to do."""

    s: float = Field(gt=0, le=3600, description="How many seconds.")
    eyes: Annotated[Literal["open", "closed"], AnyCase] = Field(
        "open", description="With closed eyes, the console tells the operator when it is over."
    )

    @property
    def event(self) -> str:
        return f"rest_eyes_{self.eyes}"


class Practice(Settings):
    """As many blocks of practice as blocks.practice_blocks says."""

    condition: str | None = Field(None, description="The condition to practise.")


class SomeBlocks(Settings):
    """Scored blocks, in the order that blocks.order gives them."""

    names: Names = Field((), description="Empty takes all that no other part names.")
    condition: str | None = Field(None, description="For all of them. Empty: they are balanced.")
    again: bool = Field(False, description="Says that an earlier part runs them too, on purpose.")


class Part(NamedEntry):
    """One part: its name alone, or its name with settings, as in `rest: {s: 120}`."""

    form: Annotated[str, AnyCase] | None = Field(None, description="The name of one of forms.")
    rest: Rest | None = None
    instructions: Annotated[tuple[PlainText, ...], OneOrMore] | None = Field(
        None, description="Alone, those of the next block. Or a list of pages of your own."
    )
    practice: Practice | None = None
    blocks: SomeBlocks | None = None
    visits: Annotated[
        tuple[Visit, ...],
        BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
    ] = Field((), description="Beside any of these: the visits that have it. Empty: all.")

    @property
    def condition(self) -> str | None:
        return part.condition if (part := self.blocks or self.practice) else None

    @classmethod
    def of_one_kind(cls, entry: dict[str, Any]) -> dict[str, Any]:
        kind, *others = [name for name in entry if name != "visits"] or ["an empty entry"]
        if others or kind not in _KINDS:
            raise ValueError(
                f"{' with '.join([kind, *others])} is no part; give each its own dash, as in "
                f"`- rest: {{s: 120}}`. The parts are {', '.join(_KINDS)}"
            )
        bare: object = {"form": "", "instructions": ()}.get(kind, {})
        return entry | {kind: bare} if entry[kind] is None else entry


USUAL_PARTS = tuple(map(Part.model_validate, ("instructions", "practice", "blocks")))


def blocks_by_part(parts: Mapping[int, Part], pool: Sequence[str]) -> dict[int, list[str]]:
    """Return the names of each part's scored blocks. `pool` is what the protocol may use."""
    running = {index: part.blocks for index, part in parts.items() if part.blocks}
    named = {name for blocks in running.values() for name in blocks.names}
    unnamed = [name for name in pool if name not in named]
    return {
        index: list(blocks.names or (pool if blocks.again else unnamed))
        for index, blocks in running.items()
    }


def part_faults(
    parts: Mapping[int, Part], forms: Collection[str], conditions: Collection[str]
) -> Iterator[SettingError]:
    """Yield what is wrong with the parts of one visit."""

    def unknown(kind: str, name: str, known: Collection[str], *path: str | int) -> SettingError:
        remedy = f"name one of {', '.join(known)}" if known else f"add it under {kind}s"
        return SettingError(f"there is no {kind} {name!r}; {remedy}", "session", *path)

    run: set[str | None] = set()
    for index, part in parts.items():
        if part.form is not None and part.form not in forms:
            yield unknown("form", part.form, forms, index, "form")
        if part.condition and part.condition not in conditions:
            kind = "blocks" if part.blocks else "practice"
            yield unknown("condition", part.condition, conditions, index, kind, "condition")
        for name in (part.blocks.names or (None,)) if part.blocks else ():
            if name in run and part.blocks and not part.blocks.again:
                which = f"block {name} is" if name else "these blocks are"
                remedy = "name other blocks, or add `again: true` if that is meant"
                yield SettingError(f"{which} run twice; {remedy}", "session", index, "blocks")
            run.add(name)
    if not run:
        yield SettingError("a visit would have no trials; add the part blocks", "session")
