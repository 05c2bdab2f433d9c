"""All that is fixed about a study before anyone answers, as arrays over its trials.

The groups' trials stand end to end, so that one step of numpy serves a whole study.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cyborg.arrays import Flags, Floats
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.schedule import Item, Schedule
from cyborg.simulation.behaviour import viewing_ms
from cyborg.simulation.people import difficulty_of
from cyborg.vision.machines import TableReader, VoteList

Indexes = NDArray[np.intp]
_NO_PIXELS = np.zeros((0, 0, 3), np.uint8)


@dataclass(frozen=True)
class StudyLayout:
    """Arrays are (trials,). `group`, `condition` and `scene` are numbers from 0."""

    protocol: Protocol
    variants: tuple[Protocol, ...]
    """The protocol under each condition, or itself if it has none."""
    group: Indexes
    condition: Indexes
    scene: Indexes
    begins_block: Flags
    truth: Flags
    viewing_ms: Floats
    difficulty: Floats
    level: Floats
    """From the column that the plan names; NaN without one."""
    listed: Mapping[str, Floats]
    """Each table machine's sign, weight and probability of present, as (3, trials)."""

    @classmethod
    def of(
        cls,
        protocol: Protocol,
        schedules: Sequence[Schedule],
        tables: Mapping[str, VoteList],
        trials: int | None = None,
    ) -> Self:
        """With `trials`, each group's blocks are cut, or filled up with new scenes like theirs."""
        names: list[str | None] = [each.name for each in protocol.conditions] or [None]
        scenes: dict[object, int] = {}
        rows: list[tuple[int, int, int, bool]] = []
        shown = []
        for group, schedule in enumerate(schedules):
            blocks, items = [block for block in schedule.blocks if not block.practice], []
            for place, block in enumerate(blocks):
                own = list(block.trials.values())
                count = len(range(place, trials, len(blocks))) if trials else len(own)
                for number in range(count):
                    again, item = number // len(own), own[number % len(own)]
                    key = (group, again, item.scene or len(rows), *item.images.values())
                    condition = names.index(block.condition)
                    rows.append((group, condition, scenes.setdefault(key, len(scenes)), not number))
                    items.append(item)
            shown.append(items)
        groups, conditions, scene, begins = np.array(rows, np.intp).T
        share, variants = protocol.fusion.target_share, tuple(map(protocol.under, names))
        lines, every = [variant.timeline() for variant in variants], list(chain(*shown))
        return cls(
            protocol,
            variants,
            groups,
            conditions,
            scene,
            begins > 0,
            np.array([bool(item.present) for item in every]),
            np.array([viewing_ms(lines[n], i) for n, i in zip(conditions, every, strict=True)]),
            np.array([difficulty_of(protocol.simulation, item) for item in every]),
            np.array([item.number(protocol.analysis.level or "") for item in every]),
            {
                name: np.hstack([_read(TableReader(name, table, share), items) for items in shown])
                for name, table in tables.items()
            },
        )

    @property
    def groups(self) -> int:
        return int(self.group[-1]) + 1

    @property
    def sessions(self) -> list[slice]:
        ends = np.searchsorted(self.group, np.arange(self.groups + 1))
        return list(map(slice, ends[:-1], ends[1:]))

    def by_trial(self, setting: Callable[[Protocol], Any]) -> NDArray[Any]:
        """Return a setting as it is in each trial's condition."""
        return np.array(list(map(setting, self.variants)))[self.condition]


def _read(machine: TableReader, items: Sequence[Item]) -> Floats:
    votes = []
    for number, item in enumerate(items, start=1):
        vote = machine.vote(number, item.scene, item.target, _NO_PIXELS)
        machine.closed(number, bool(item.present))
        votes.append((1 if vote.present else -1, vote.weight, vote.p_present))
    return np.array(votes, float).T
