"""A session's parts: what is refused, and the order in which they run."""

import pytest

from cyborg.experiment.script import TrialStep, write_script
from cyborg.protocol.forms import score
from cyborg.protocol.loading import dump, load
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.schedule import Item
from cyborg.protocol.scheduling import build_schedule
from cyborg.util.errors import InputError

BLOCKS = {
    name: [Item(image=f"{name}{n}", scene=f"{name}{n}", target="t", present=n < 2) for n in (1, 2)]
    for name in "123"
}
REST = """forms:
  trust:
    - {id: a, text: A, scale: [low, middle, high]}
    - {id: b, text: B, scale: [low, middle, high], reverse: true}
    - {id: c, text: C, number: [0, 9]}
conditions: [{name: base}, {name: x}, {name: y}]
blocks: {practice_blocks: 1, practice_trials: 1, score_ms: 0, break_every_blocks: 0}
"""


@pytest.fixture
def read(tmp_path):
    def read(*parts, rest=REST):
        lines = "".join(f"  - {part}\n" for part in parts)
        (tmp_path / "p.yaml").write_text(f"session:\n{lines}{rest}")
        return load(Protocol, tmp_path / "p.yaml")

    return read


@pytest.mark.parametrize(
    ("parts", "line", "remedy"),
    [
        (["blocks", "form: trsut"], 3, "no form 'trsut'; name one of trust"),
        (["blocks: {condition: z}"], 2, "no condition 'z'; name one of base, x, y"),
        (["blocks: {names: [1]}", "blocks: {names: [2, 1]}"], 3, "block 1 is run twice"),
        (["blocks", "rest: {s: 1}", "blocks"], 4, "again: true"),
        (["form: trust"], 1, "add the part blocks"),
        (["blocks", "pause"], 3, "The parts are form, rest"),
        (["blocks", "rest"], 3, "s is missing"),
    ],
)
def test_a_part_that_cannot_run_is_refused_with_its_line_and_the_remedy(read, parts, line, remedy):
    with pytest.raises(InputError) as caught:
        read(*parts)
    (fault,) = caught.value.faults
    assert fault.line == line and remedy in fault.message


@pytest.mark.parametrize(
    ("item", "remedy"),
    [
        ("{id: d, text: D}", "needs answers of one kind"),
        ("{id: d, text: D, choice: [only]}", "at least two"),
        ("{id: d, text: D, number: [9, 1]}", "the lowest first"),
        ("{id: A, text: D, number: [1, 9]}", "give each its own id"),
    ],
)
def test_an_item_without_answers_or_a_name_of_its_own_is_refused(read, item, remedy):
    with pytest.raises(InputError) as caught:
        read("blocks", rest=REST.replace("conditions", f"    - {item}\nconditions"))
    (fault,) = caught.value.faults
    assert fault.line == 8 and remedy in fault.message


def test_yes_and_no_stay_words(read):
    protocol = read("blocks", rest="forms: {f: [{id: a, text: A, choice: [Yes, No, 1.50]}]}")
    assert protocol.forms["f"][0].choice == ("Yes", "No", "1.50")


def test_parts_run_as_listed_with_a_baseline_before_balanced_conditions(read, tmp_path):
    protocol = read(
        "{form: trust, visits: 1}",
        "rest: {s: 5, eyes: Closed}",
        "blocks: {names: [1], condition: base}",
        "practice: {condition: x}",
        "blocks",
        "Form: Trust",
    )
    (tmp_path / "frozen.yaml").write_text(dump(protocol))
    assert load(Protocol, tmp_path / "frozen.yaml") == protocol

    def run(row, visit=1):
        steps = write_script(protocol, build_schedule(protocol, BLOCKS, row, visit=visit))
        return " ".join(
            f"{step.block.condition}{step.trial}" if isinstance(step, TrialStep) else step.page
            for step in steps
            if getattr(step, "page", "") not in ("preview", "feedback")
        )

    rest = "before_rest resting after_rest base1 base2 x-1"
    assert run(0) == f"form {rest} x3 x4 y5 y6 form end"
    assert run(1, visit=2) == f"{rest} y3 y4 x5 x6 form end"
    assert protocol.fixed_order == ["base", "the others"]


def test_the_usual_parts_are_what_a_protocol_without_any_runs(read):
    listed = read("instructions", "practice", "blocks")
    scripts = [
        [
            (getattr(step, "page", ""), step.block and step.block.trials)
            for step in write_script(each, build_schedule(each, BLOCKS, 4))
        ]
        for each in (listed, listed.model_copy(update={"session": ()}))
    ]
    assert scripts[0] == scripts[1] and not listed.fixed_order


def test_a_score_is_the_mean_of_the_scales_that_were_answered(read):
    form = read("blocks").forms["trust"]
    assert score(form, {0: 2, 1: 1, 2: 9}) == 2.5
    assert (score(form, {0: None, 1: 3}), score(form, {2: 9})) == (1, None)
