"""Sets with further pictures, and what `check` refuses in a design."""

import json

import pytest
import yaml
from PIL import Image

from cyborg.protocol.rig import Rig
from cyborg.stimuli.drawn import draw_set
from cyborg.study.admission import facts_of
from cyborg.study.new_session import lab_session
from cyborg.study.plan import open_plan
from cyborg.study.plan_text import describe_plan
from cyborg.study.register import Register
from cyborg.study.replay.rerun import relabel
from cyborg.util.errors import InputError
from tests.support import write_yaml

ONE_SEAT = {"operator": "localhost", "seats": [{"name": "a", "host": "localhost", "eeg": "none"}]}
MASKED = "trial: {steps: [scene, {scene: {image: mask}}, answer]}"
ADVISED = "trial:\n  steps:\n  - scene\n  - answer\n  - advice: %s\n  - answer"


@pytest.fixture
def home(tmp_path):
    """With a set that has no targets, and shows one picture before each of two masks."""
    for level in range(8):
        Image.new("L", (8, 8), level).save(tmp_path / f"{level}.png")
    rows = "0.png,1,1,1.png\n0.png,1,0,2.png\n"
    (tmp_path / "manifest.csv").write_text("image,block,present,Mask\n" + rows)
    return tmp_path


def write(home, text, machines="none"):
    (home / "p.yaml").write_text(f"stimuli: {{folder: .}}\nmachines: {machines}\n{text}")
    return home / "p.yaml"


def planned(home, text, machines="none", **options):
    with open_plan(write(home, text, machines), **options) as plan:
        return plan


def test_further_pictures_reach_the_session_the_register_and_a_replay(home):
    rig = write_yaml(home / "rig.yaml", ONE_SEAT)
    folder = lab_session(write(home, MASKED), rig, None, ["P1"], home / "s", "real", True)
    assert len(folder.images) == 3 and not folder.targets
    assert {key for item in folder.schedule.items.values() for key in item.pictures} == {
        *folder.images
    }
    assert relabel(folder.schedule, home) == folder.schedule
    before = facts_of(planned(home, MASKED))
    Image.new("L", (8, 8), 99).save(home / "1.png")
    after = facts_of(planned(home, MASKED))
    assert [name for name in after if after[name] != before[name]] == ["scene 0.png of 1"]


def test_a_row_may_come_again_if_the_showings_are_numbered(home):
    (home / "manifest.csv").write_text("image,block,present,Repeat\n0.png,1,1,1\n0.png,1,1,2\n")
    assert len(planned(home, "blocks: {practice_blocks: 0}").schedule(0).items) == 2


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (ADVISED % "{from: machine}", 7, "the protocol has no machine to give advice"),
        (ADVISED % "{from: teammates, with: decoded}", 7, "no seat has EEG"),
        ("trial: {steps: [{scene: {image: maks}}, answer]}", 3, "no column maks; add it, or"),
        ("trial: {steps: [{scene: {image: target}}, answer]}", 3, "line 2 of"),
        ("trial: {steps: [scene, answer]}\nfeedback: {show: truth}", 4, "no step shows this"),
        ("conditions:\n- name: a\n  feedback: machine", 5, "no machine whose vote"),
        ("conditions:\n- name: a\n  machines: [xray]", 5, "no machine is called xray"),
        ("conditions:\n- name: a\n  announce: bci", 5, "bci needs a seat with EEG"),
        ("conditions:\n- name: a\n  steps: [scene, answer]\n  rating_ms: 9", 6, "no rating step"),
        ("conditions:\n- {name: a, scene_ms: 9, steps: [scene: {ms: 5}, answer]}", 4, "its own"),
        ("conditions_assigned: between", 3, "no conditions to assign"),
        ("blocks: {practice_blocks: 0, practice_pass_share: 0.8}", 3, "no practice to pass"),
        ("trial: {response_delay_ms: 5}", 3, "`blank: {ms: 1750}`"),
        ("trial: {mask_ms: 5}", 3, "`scene: {image: mask"),
        ("lock: scene", 3, "belongs under decoder"),
        ("fusion: {response_window_ms: 5}", 3, "the settings here are"),
    ],
)
def test_check_refuses_with_the_line_and_the_remedy(home, text, line, words):
    (home / "manifest.csv").write_text("image,block,present\n0.png,1,1\n")
    with pytest.raises(InputError) as refused:
        planned(home, text, rig=Rig.model_validate(ONE_SEAT))
    (fault,) = refused.value.faults
    assert fault.line == line and words in fault.message


def test_a_machine_needs_a_target_or_a_table_and_a_condition_may_lack_it(home):
    with pytest.raises(InputError, match=r"p.yaml:2: machine looks for a target, but line 2 of"):
        planned(home, MASKED, machines="{engine: default}")
    (home / "manifest.csv").write_text("image,block,present\n0.png,1,1\n")
    (home / "votes.csv").write_text("image,vote\n0.png,1\n")
    text = ADVISED % "{from: machine}" + "\nconditions: [{name: a, machines: none}]"
    with pytest.raises(InputError, match=r"p.yaml:7: condition a has no machine to give advice"):
        planned(home, text, machines="{engine: table, votes: votes.csv}")


def test_teammates_advice_needs_somebody_else_once_it_is_known_who_sits(home):
    (home / "manifest.csv").write_text("image,block,present\n0.png,1,1\n")
    text, rig = ADVISED % "{from: teammates}", Rig.model_validate(ONE_SEAT)
    assert planned(home, text, rig=rig) and planned(home, text, rig=rig, teammates=1)
    with pytest.raises(InputError, match=r"p.yaml:7: one person alone .* --teammates"):
        planned(home, text, rig=rig, teammates=0)


def test_check_shows_each_conditions_steps_and_duration(home):
    slow = "[{fixation: {ms: [9000, 11000]}}, scene, {scene: {image: mask}}, answer]"
    text = f"""{MASKED}
blocks: {{practice_blocks: 0, score_ms: 0, end_ms: 0}}
conditions_assigned: between
conditions: [{{name: quick}}, {{name: slow, steps: {slow}}}]"""
    shown = "\n".join(describe_plan(planned(home, text)))
    assert "cross 9000 to 11000 ms, scene 300 ms at 14.4 x 11 degrees, scene (mask) 300" in shown
    # Two trials of gap, scene, 900 ms to the click and the epoch's 500 ms.
    assert "quick: 2 trials and practice: about 0 min 4 s" in shown
    assert "slow: 2 trials and practice: about 0 min 24 s" in shown
    assert "after every 2 sessions" in shown


def test_practice_scenes_change_no_scored_one_and_are_unused_if_a_table_lacks_them(tmp_path):
    small = {"blocks": 1, "scenes_per_block": 2, "seed": 0, "size_px": (480, 360), "faces": 1}
    plain = draw_set(tmp_path / "plain", **small)
    drawn = draw_set(tmp_path / "set", practice=(1, 2), **small)
    assert [s.image_hash for s in drawn.scenes] == [s.image_hash for s in plain.scenes]
    assert not planned(tmp_path / "set", "").schedule(0).seen_in_practice
    rows = "".join(f"{scene.image.name},1\n" for scene in drawn.scenes)
    (tmp_path / "set/votes.csv").write_text("image,vote\n" + rows)
    plan = planned(tmp_path / "set", "", machines="{engine: table, votes: votes.csv}")
    assert plan.schedule(0).seen_in_practice and "votes.csv has no rows" in plan.remarks[-1]


def test_a_study_that_began_in_format_1_keeps_its_turns_of_conditions(home):
    rows = "".join(f"{n}.png,{n},{6 + n % 2}.png,1\n" for n in range(4))
    (home / "manifest.csv").write_text("image,block,target,present\n" + rows)
    text = yaml.safe_dump(
        {"blocks": {"order": "listed"}, "conditions": [{"name": n} for n in "ab"]}
    )
    rig, register = write_yaml(home / "rig.yaml", ONE_SEAT), home / "sessions/study.jsonl"

    def sit(code):
        folder = lab_session(write(home, text), rig, None, [code], home / code, "real", True)
        Register.of(folder).enter(folder)
        return "".join(block.condition or "" for block in folder.schedule.blocks)

    assert sit("P1") == "aabb"
    register.write_text(json.dumps(json.loads(register.read_text()) | {"version": 1}) + "\n")
    assert [sit("P2"), sit("P3")] == ["baba", "baba"]
