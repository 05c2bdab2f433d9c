"""Which scene comes when."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict

from cyborg.protocol.protocol import Protocol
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
        return {self.scene, self.target, *self.images.values()} - {""}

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


class Schedule(_Record):
    """All of a session's blocks, in the order in which they are run."""

    version: Literal[1, 2, 3] = 3
    blocks: tuple[Block, ...]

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


def balanced_orders(count: int) -> list[list[int]]:
    """Return a Williams design: each block stands in each place, and after each other, equally.

    That takes `count` rows for an even count and twice as many for an odd one.
    """
    first = [(step + 1) // 2 if step % 2 else -(step // 2) for step in range(count)]
    rows = [[(block + shift) % count for block in first] for shift in range(count)]
    return rows + [row[::-1] for row in rows] if count % 2 and count > 1 else rows


def period(protocol: Protocol, blocks: int) -> int:
    """Return after how many sessions the orders of blocks, and the conditions, are balanced."""
    turns = len(protocol.conditions) or 1
    if protocol.conditions_assigned == "within":
        turns = len(balanced_orders(turns))
    return turns * len(_block_orders(protocol, blocks))


def build_schedule(
    protocol: Protocol,
    blocks: Mapping[str, Sequence[Item]],
    row: int,
    practice: Sequence[Sequence[Item]] = (),
    by_place_alone: bool = False,
) -> Schedule:
    """Return the schedule of a study's session number `row`, counting from 0.

    `practice` holds the set's own practice blocks. With `by_place_alone`, conditions take turns
    whatever the blocks' targets, as in a study that cyborg 0.1 began.
    """
    settings, conditions = protocol.blocks, [each.name for each in protocol.conditions]
    between = bool(conditions) and protocol.conditions_assigned == "between"
    names = list(settings.names or blocks)
    orders = _block_orders(protocol, len(names))
    turn = row // len(conditions) if between else row  # so each condition meets every order
    names = [names[index] for index in orders[turn % len(orders)]]
    targets = {name: single_target(blocks[name]) for name in names}
    own = conditions[row % len(conditions)] if between else None
    carried: Sequence[str | None] = [own] * len(names)
    if conditions and not between:
        evened = ["" if by_place_alone else target for target in targets.values()]
        carried = _conditions(conditions, row, len(orders), evened)

    if practice:
        pools = [[*each] * math.ceil(settings.practice_trials / len(each)) for each in practice]
    else:
        pools = [
            [item for name in names if targets[name] == target for item in blocks[name]]
            for target in dict.fromkeys(targets.values())
        ]
    tries = settings.practice_further_tries if settings.practice_pass_share else 0
    practised = []
    for index in range(settings.practice_blocks + tries):
        rng = random.Random(f"{protocol.seed} practice {row} {index}")
        practised.append(_draw(pools[index % len(pools)], settings.practice_trials, rng))

    planned, first = [], -sum(map(len, practised))
    for index, items in enumerate(practised):
        trials, spare = dict(enumerate(items, first)), index >= settings.practice_blocks
        name = f"practice{index + 1}"
        planned.append(Block(name=name, practice=True, condition=own, trials=trials, spare=spare))
        first += len(items)
    first = 1
    for name, condition in zip(names, carried, strict=True):
        rng = random.Random(f"{protocol.seed} block {name}")
        items = _repeated(_draw(blocks[name], settings.trials, rng), settings.repeats, rng)
        trials = dict(enumerate(items, first))
        planned.append(Block(name=name, practice=False, condition=condition, trials=trials))
        first += len(items)
    return Schedule(blocks=tuple(planned))


def _block_orders(protocol: Protocol, count: int) -> list[list[int]]:
    return balanced_orders(count) if protocol.blocks.order == "balanced" else [list(range(count))]


def _conditions(names: list[str], row: int, block_orders: int, targets: list[str]) -> list[str]:
    """Return the conditions of blocks with these targets, by place.

    Their order moves on with every session, and once more whenever both cycles come round
    together. So in the end every order of conditions meets every order of blocks. They take turns
    by place; where that would tie a condition to a target, among each target's blocks instead.
    """
    orders, count = balanced_orders(len(names)), len(names)
    order = orders[(row + row // math.lcm(block_orders, len(orders))) % len(orders)]
    places = list(range(len(targets)))
    met = Counter((target, place % count) for place, target in enumerate(targets))
    spreads = ([met[target, turn] for turn in range(count)] for target in set(targets))
    if any(max(spread) - min(spread) > 1 for spread in spreads):
        places.sort(key=lambda place: targets.index(targets[place]))
    return [names[order[places.index(place) % count]] for place in sorted(places)]


def _repeated(items: list[Item], times: int, rng: random.Random) -> list[Item]:
    """Return them, then further rounds of them. No round begins as the one before has ended."""
    rounds = list(items)
    for _ in range(times - 1):
        again = rng.sample(items, len(items))
        rounds += again[::-1] if again[0] == rounds[-1] else again
    return rounds


def _draw(pool: Sequence[Item], count: int | None, rng: random.Random) -> list[Item]:
    """Return up to `count` of the pool, shuffled, with targets as common as in the pool."""
    count = min(count or len(pool), len(pool))
    present = [item for item in pool if item.present]
    absent = [item for item in pool if not item.present]
    targets = int(count * len(present) / len(pool) + 0.5)
    drawn = rng.sample(present, targets) + rng.sample(absent, count - targets)
    rng.shuffle(drawn)
    return drawn
