"""Makes a session's schedule: the order of its blocks, their conditions, and their trials."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat

from cyborg.protocol.parts import blocks_by_part
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.schedule import Block, Item, Schedule, single_target
from cyborg.protocol.scripted import ScriptedVote, block_of_votes


def balanced_orders(count: int) -> list[list[int]]:
    """Return a Williams design: each block stands in each place, and after each other, equally.

    That takes `count` rows for an even count and twice as many for an odd one.
    """
    first = [(step + 1) // 2 if step % 2 else -(step // 2) for step in range(count)]
    rows = [[(block + shift) % count for block in first] for shift in range(count)]
    return rows + [row[::-1] for row in rows] if count % 2 and count > 1 else rows


def period(protocol: Protocol, blocks: Iterable[str]) -> int:
    """Return after how many sessions the orders of a set's blocks, and conditions, are balanced."""
    parts = protocol.parts()
    by_part = blocks_by_part(parts, [*(protocol.blocks.names or blocks)])
    turns = len(protocol.balanced_conditions) or 1
    if all(parts[index].condition for index in by_part):
        turns = 1
    elif protocol.conditions_assigned == "within":
        turns = len(balanced_orders(turns))
    return turns * _orders_in_all(protocol, by_part)


def assigned_condition(protocol: Protocol, row: int) -> str | None:
    """Return the condition of a study's session `row`, if they are assigned between sessions."""
    if not (names := protocol.between_conditions):
        return None
    if protocol.blind:  # or the operator could count
        random.Random(f"{protocol.seed} blind {row // len(names)}").shuffle(names)
    return names[row % len(names)]


def build_schedule(
    protocol: Protocol,
    blocks: Mapping[str, Sequence[Item]],
    row: int,
    practice: Sequence[Sequence[Item]] = (),
    by_place_alone: bool = False,
    visit: int = 1,
) -> Schedule:
    """Return the schedule of a study's session number `row`, counting from 0.

    `practice` holds the set's own practice blocks. With `by_place_alone`, conditions take turns
    whatever the blocks' targets, as in a study that cyborg 0.1 began.
    """
    scored = list(_scored_blocks(protocol, blocks, row, by_place_alone, visit))
    if practice:
        wanted = protocol.blocks.practice_trials
        pools = [[*each] * math.ceil(wanted / len(each)) for each in practice]
    else:
        targets = {block.name: single_target(blocks[block.name]) for block in scored}
        pools = [
            [item for name in targets if targets[name] == target for item in blocks[name]]
            for target in dict.fromkeys(targets.values())
        ]
    planned = [*_practice_blocks(protocol, pools, row, visit), *scored]
    planned.sort(key=lambda block: block.part or 0)
    return with_scripted_votes(protocol, Schedule(blocks=tuple(planned), visit=visit), row)


def _scored_blocks(
    protocol: Protocol,
    blocks: Mapping[str, Sequence[Item]],
    row: int,
    by_place_alone: bool,
    visit: int,
) -> Iterator[Block]:
    settings, parts = protocol.blocks, protocol.parts(visit)
    by_part, own = (
        blocks_by_part(parts, [*(settings.names or blocks)]),
        assigned_condition(protocol, row),
    )
    turn = row // (len(protocol.between_conditions) or 1)  # so each condition meets every order
    placed = []
    for index, names in by_part.items():
        orders = _block_orders(protocol, len(names))
        placed += [(index, names[place]) for place in orders[turn % len(orders)]]
    free = [name for index, name in placed if not parts[index].condition]
    carried: Iterator[str | None] = repeat(own)
    if protocol.conditions and own is None:
        evened = ["" if by_place_alone else single_target(blocks[name]) for name in free]
        orders_in_all = _orders_in_all(protocol, by_part)
        carried = iter(_conditions(protocol.balanced_conditions, row, orders_in_all, evened))
    first, runs = 1, Counter[str]()
    for index, name in placed:
        rng = random.Random(f"{protocol.seed} block {name}")
        items = _repeated(_draw(blocks[name], settings.trials, rng), settings.repeats, rng)
        if runs[name] or visit > 1:  # the same scenes, in a new order
            random.Random(f"{protocol.seed} again {name} {runs[name]} {visit}").shuffle(items)
        yield Block(
            name=name,
            practice=False,
            condition=parts[index].condition or next(carried),
            trials=dict(enumerate(items, first)),
            part=index if protocol.session else None,
        )
        first, runs[name] = first + len(items), runs[name] + 1


def _practice_blocks(
    protocol: Protocol, pools: Sequence[Sequence[Item]], row: int, visit: int
) -> Iterator[Block]:
    """Their trials count up to -1, wherever they stand."""
    settings, parts = protocol.blocks, protocol.parts(visit)
    tries = settings.practice_further_tries if settings.practice_pass_share else 0
    placed = [
        (index, number >= settings.practice_blocks)
        for index, part in parts.items()
        for number in range(settings.practice_blocks + tries if part.practice else 0)
    ]
    practised = []
    for number in range(len(placed)):
        rng = random.Random(f"{protocol.seed} practice {row} {number}")
        practised.append(_draw(pools[number % len(pools)], settings.practice_trials, rng))
    first = -sum(map(len, practised))
    for number, ((index, spare), items) in enumerate(zip(placed, practised, strict=True), start=1):
        yield Block(
            name=f"practice{number}",
            practice=True,
            condition=parts[index].condition or assigned_condition(protocol, row),
            trials=dict(enumerate(items, first)),
            spare=spare,
            part=index if protocol.session else None,
        )
        first += len(items)


def with_scripted_votes(protocol: Protocol, schedule: Schedule, row: int) -> Schedule:
    """Return it with the votes of each scripted machine that has none yet.

    What rounding leaves of an error is carried to the next block of the same condition.
    """
    votes, owed = defaultdict[str, dict[int, ScriptedVote]](dict), defaultdict[object, float](float)
    for place, block in enumerate(schedule.blocks):
        for machine in protocol.under(block.condition).machines:
            if machine.accuracy is not None:
                truths = {number: bool(item.present) for number, item in block.trials.items()}
                account = machine.name, block.condition, block.practice
                owed[account] += (1 - machine.accuracy) * len(truths)
                errors = min(max(round(owed[account]), 0), len(truths))
                owed[account] -= errors
                rng = random.Random(
                    f"{protocol.seed} {machine.name} {row} {schedule.visit} {place}"
                )
                votes[machine.name] |= block_of_votes(
                    truths, errors, machine.accuracy, machine.claims, rng
                )
    return schedule.model_copy(update={"scripted": {**votes} | schedule.scripted})


def _orders_in_all(protocol: Protocol, by_part: Mapping[int, Sequence[str]]) -> int:
    return math.lcm(*(len(_block_orders(protocol, len(names))) for names in by_part.values()))


def _block_orders(protocol: Protocol, count: int) -> list[list[int]]:
    return (
        balanced_orders(count)
        if count and protocol.blocks.order == "balanced"
        else [list(range(count))]
    )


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
