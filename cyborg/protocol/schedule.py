"""Which scene comes when."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import BaseModel, ConfigDict

from cyborg.protocol.parts import Part
from cyborg.protocol.scripted import ScriptedVote
from cyborg.protocol.staircase import ITEM_COLUMN, LEVEL_COLUMN
from cyborg.util.hashing import scene_key
from cyborg.util.tables.csv_rows import column_key

COIN_COLUMN = "truth_by_coin"  # marks imported trials of which only right or wrong is known


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Item(_Record):
    """A scene with its label. `scene` and `target` are content hashes; `image` is a file name.

    `target` is empty where there is none.
    """

    image: str
    scene: str
    target: str
    present: bool | None
    extra: dict[str, str] = {}
    images: dict[str, str] = {}
    """The further pictures that the protocol's steps show, by the manifest's column."""
    cells: dict[str, str] = {}
    """The same for words."""
    levels: tuple["Item", ...] = ()
    """For a staircase: this trial at each level, from the hardest. It is itself the easiest."""
    height: float | None = None
    """Where it stands among those, from 0 to 1."""

    @property
    def key(self) -> str:
        """Names all that is shown but the target."""
        return scene_key(self.scene, self.images, self.cells)

    @property
    def scene_id(self) -> str:
        """The same in every session that shows this stimulus with this target."""
        return f"{self.key}-{self.target}"

    @property
    def pictures(self) -> set[str]:
        """All that it may show, at any level."""
        return (self.scenes | {self.target}) - {""}

    @property
    def scenes(self) -> set[str]:
        """The same without the target."""
        return {key for row in self.levels or (self,) for key in (row.scene, *row.images.values())}

    def at(self, height: float) -> "Item":
        """Return it at the level that is nearest to a staircase's height."""
        return self.levels[round(height * (len(self.levels) - 1))] if self.levels else self

    def as_shown(self, key: str) -> "Item":
        """Return it at the level that has these pictures."""
        return next((row for row in self.levels if row.key == key), self)

    def cell(self, column: str) -> str | None:
        """Return what one of the manifest's further columns holds, or None if there is none."""
        if column in self.extra:
            return self.extra[column]
        return {column_key(name): cell for name, cell in self.extra.items()}.get(column_key(column))

    def showing(self, columns: Iterable[str]) -> "Item":
        """Return it with the cells of these columns as the words that it shows."""
        cells = {name: self.cell(name) or "" for name in columns}
        return self if cells == self.cells else self.model_copy(update={"cells": cells})

    def number(self, column: str) -> float:
        """Return the number in one of those columns, or NaN if it holds none."""
        return number_in(self.cell(column) or "")


def number_in(cell: str) -> float:
    """Return the number in a cell of a manifest, or NaN if it holds none."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def by_level(rows: Iterable[Item]) -> list[Item]:
    """Return one trial for the rows of each item, which holds them as its levels."""
    grouped, trials = defaultdict(list), []
    for row in rows:
        grouped[row.cell(ITEM_COLUMN)].append(row)
    for alike in grouped.values():
        alike.sort(key=lambda row: row.number(LEVEL_COLUMN))
        heights = (number / max(1, len(alike) - 1) for number in range(len(alike)))
        levels = tuple(
            r.model_copy(update={"height": h}) for r, h in zip(alike, heights, strict=True)
        )
        trials.append(levels[-1].model_copy(update={"levels": levels}))
    return trials


def single_target(items: Iterable[Item]) -> str:
    """Return the target that these all have; empty if they have none, or each its own."""
    targets = {item.target for item in items}
    return targets.pop() if len(targets) == 1 else ""


class Block(_Record):
    """Trials that follow each other without a break, by their numbers."""

    name: str
    practice: bool
    condition: str | None = None
    trials: dict[int, Item]
    spare: bool = False
    """A further try at the practice, which is left out once everyone has reached the pass mark."""
    part: int | None = None
    """The place of its part in the protocol's `session`, if that is not empty."""


class Schedule(_Record):
    """All of a session's blocks, in the order in which they are run."""

    version: Literal[1, 2, 3] = 3
    blocks: tuple[Block, ...]
    visit: int = 1
    scripted: dict[str, dict[int, ScriptedVote]] = {}
    """By machine, then by trial."""

    def blocks_of(self, index: int, part: Part) -> list[Block]:
        """Return the blocks of the part at this place."""
        runs = bool(part.blocks or part.practice)
        own = (block for block in self.blocks if runs and block.part in (index, None))
        return [block for block in own if block.practice == bool(part.practice)]

    def condition_before(self, part: int) -> str | None:
        """Return that of the last scored block before a part."""
        earlier = [b for b in self.blocks if not b.practice and (b.part or 0) < part]
        return earlier[-1].condition if earlier else None

    def trials(self) -> Iterator[tuple[int, Block, Item]]:
        for block in self.blocks:
            for number, item in block.trials.items():
                yield number, block, item

    @property
    def items(self) -> dict[int, Item]:
        return {number: item for number, _, item in self.trials()}

    @property
    def condition(self) -> str | None:
        """The condition of the whole session, if all its blocks carry the same."""
        carried = {block.condition for block in self.blocks}
        return carried.pop() if len(carried) == 1 else None

    @property
    def seen_in_practice(self) -> set[int]:
        """The scored trials whose scene the practice shows too."""
        practised = {item.scene for _, block, item in self.trials() if block.practice}
        return {n for n, b, item in self.trials() if not b.practice and item.scene in practised}
