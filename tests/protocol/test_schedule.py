from collections import Counter
from itertools import pairwise

import pytest

from cyborg.protocol.schedule import Item
from cyborg.protocol.scheduling import balanced_orders, build_schedule, period
from tests.support import protocol_with

BLOCKS = {
    name: [
        Item(image=f"{name}{n}", scene=f"{name}{n}", target=name[0], present=n < 12)
        for n in range(48)
    ]
    for name in ("1L", "1C", "1R", "2L", "2C", "2R")
}


def contents(schedule):
    return {b.name: list(b.trials.values()) for b in schedule.blocks if not b.practice}


@pytest.mark.parametrize("count", range(2, 9))
def test_each_block_takes_each_place_and_follows_each_other_equally_often(count):
    rows = balanced_orders(count)
    places = Counter(pair for row in rows for pair in enumerate(row))
    neighbours = Counter(pair for row in rows for pair in pairwise(row))
    assert len(places) == count**2 and len(set(places.values())) == 1
    assert len(neighbours) == count * (count - 1) and len(set(neighbours.values())) == 1


def test_the_published_schedule():
    schedule = build_schedule(protocol_with(), BLOCKS, row=0)
    assert [len(block.trials) for block in schedule.blocks] == [10, 10, *[48] * 6]
    assert list(schedule.items) == [*range(-20, 0), *range(1, 289)]
    assert [{i.target for i in b.trials.values()} for b in schedule.blocks[:2]] == [{"1"}, {"2"}]
    for name, items in contents(schedule).items():
        assert items != BLOCKS[name]
        assert sorted(i.image for i in items) == sorted(i.image for i in BLOCKS[name])


def test_sessions_differ_in_the_order_of_blocks_and_not_inside_them():
    first, second = (contents(build_schedule(protocol_with(), BLOCKS, row)) for row in (0, 1))
    assert first == second and list(first) != list(second)
    assert contents(build_schedule(protocol_with(seed=1), BLOCKS, 0)) != first


def test_a_shortened_block_keeps_its_share_of_targets():
    protocol = protocol_with(blocks={"trials": 8, "names": ["2C", "1L"], "order": "listed"})
    blocks = contents(build_schedule(protocol, BLOCKS, row=1))
    assert [(n, len(b), sum(i.present for i in b)) for n, b in blocks.items()] == [
        ("2C", 8, 2),
        ("1L", 8, 2),
    ]


@pytest.mark.parametrize("count", [2, 3, 4])
def test_conditions_are_balanced_over_places_and_over_blocks(count):
    protocol = protocol_with(conditions=[{"name": f"c{n}"} for n in range(count)])
    rows = range(6 * len(balanced_orders(count)))
    sessions = [build_schedule(protocol, BLOCKS, row).blocks for row in rows]
    assert {block.condition for blocks in sessions for block in blocks[:2]} == {None}
    places = Counter((n, b.condition) for blocks in sessions for n, b in enumerate(blocks[2:]))
    names = Counter((b.name, b.condition) for blocks in sessions for b in blocks[2:])
    for pairs in (places, names):
        assert len(pairs) == 6 * count and len(set(pairs.values())) == 1


TWO = [{"name": "a"}, {"name": "b"}]


def carried(protocol, row, **options):
    blocks = build_schedule(protocol, BLOCKS, row, **options).blocks
    return [(block.name, block.condition) for block in blocks if not block.practice]


def test_in_each_session_a_condition_meets_each_target_as_evenly_as_the_blocks_allow():
    protocol = protocol_with(conditions=TWO)
    assert period(protocol, BLOCKS) == 12
    sessions = [carried(protocol, row) for row in range(12)]
    assert len(set(map(tuple, sessions))) == 12
    for blocks in sessions:
        met = Counter((name[0], condition) for name, condition in blocks)
        assert sorted(met.values()) == [1, 1, 2, 2]
        assert Counter(condition for _, condition in blocks) == {"a": 3, "b": 3}


def test_a_study_under_way_goes_on_alternating_by_place():
    for row in range(12):
        blocks = carried(protocol_with(conditions=TWO), row, by_place_alone=True)
        assert "".join(c for _, c in blocks) == ("bababa" if (row + row // 6) % 2 else "ababab")
        assert [name for name, _ in blocks] == [name for name, _ in carried(protocol_with(), row)]


def test_between_groups_each_session_has_one_condition_and_each_meets_every_order():
    protocol = protocol_with(conditions=TWO, conditions_assigned="between")
    sessions = [build_schedule(protocol, BLOCKS, row) for row in range(period(protocol, BLOCKS))]
    assert [each.condition for each in sessions] == ["a", "b"] * 6
    assert len({(each.condition, *contents(each)) for each in sessions}) == 12


def test_repeats_are_whole_rounds_and_no_scene_follows_itself():
    for seed in range(10):
        protocol = protocol_with(seed=seed, blocks={"trials": 3, "repeats": 4})
        scenes = [i.scene for i in contents(build_schedule(protocol, BLOCKS, 0))["1L"]]
        assert len({frozenset(scenes[n : n + 3]) for n in range(0, 12, 3)}) == 1
        assert len(scenes) == 12 and all(a != b for a, b in pairwise(scenes))


def test_a_set_with_practice_scenes_gives_no_scored_one_away():
    own = [[Item(image=f"p{n}", scene=f"p{n}", target="p", present=n < 1) for n in range(4)]]
    without, with_own = (build_schedule(protocol_with(), BLOCKS, 0, each) for each in ((), own))
    assert (len(without.seen_in_practice), with_own.seen_in_practice) == (20, set())
    assert list(with_own.items) == list(without.items) and contents(with_own) == contents(without)
