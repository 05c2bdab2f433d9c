"""The designs that show, fake or decode confidence, on the virtual clock."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import yaml
from scipy.stats import ks_2samp

from cyborg import open_session
from cyborg.record.messages.room import Synced
from cyborg.room.supervisor.run import reopen, run_session
from cyborg.runtime.operator import Operator
from cyborg.storage.recorded import RecordedSession
from cyborg.study import templates
from cyborg.study.new_session import lab_session, virtual_session
from cyborg.study.plan import open_plan
from cyborg.util.errors import InputError
from tests.support import cyborg, in_process, merged, write_protocol, write_yaml

pytestmark = pytest.mark.slow

BRIEF = {"blocks": {"practice_trials": 2}, "feedback": {"duration_ms": 200}}


def study(folder, name, trials, **changes):
    """Return the protocol of a template with two blocks."""
    with pytest.MonkeyPatch.context() as patch:
        small = replace(templates.TEMPLATES[name], scored=(2, trials // 2), practice=(1, 2))
        patch.setitem(templates.TEMPLATES, name, small)
        templates.create_from_template(folder, name, None, lambda: None)
    settings = yaml.safe_load((folder / "protocol.yaml").read_text())
    return write_yaml(folder / "protocol.yaml", merged(merged(settings, BRIEF), changes))


def test_sham_has_the_timing_and_spread_of_real_feedback_but_not_its_trial(tmp_path):
    conditions = {"conditions_assigned": "within", "analysis": {"primary": None}}
    protocol = study(tmp_path, "neurofeedback", 120, **conditions)
    options = "--participants", 1, "--eeg-rate", 128, "--out", tmp_path / "s"
    assert not re.search(r"\b(real|sham)\b", cyborg("simulate", protocol, *options))
    session = open_session(tmp_path / "s")
    rows = session.trials
    assert (rows["confidence_shown"].isna() == (rows["status"] == "untrained")).all()
    real, sham = (
        rows[rows["condition"] == name].dropna(subset="model") for name in ("real", "sham")
    )
    assert (real["confidence_shown"] == real["confidence_true"]).all()
    assert abs(np.corrcoef(sham["confidence_shown"], sham["confidence_true"])[0, 1]) < 0.4
    assert ks_2samp(sham["confidence_shown"], sham["confidence_true"]).pvalue > 0.05
    folder, waits = session._folder, {"real": [], "sham": []}
    for closed in RecordedSession(folder).closed(practice=False):
        trial = closed.state
        ends = folder.protocol.decoder.epoch_end(0, trial.first.responses["seat1"].time)
        waits[trial.start.condition].append(trial.feedback["seat1"].time - ends)
    assert min(map(min, waits.values())) > 0
    assert np.median(waits["real"]) == pytest.approx(np.median(waits["sham"]), abs=0.02)


def test_a_blind_study_is_balanced_but_cannot_be_counted(tmp_path):
    with open_plan(study(tmp_path, "neurofeedback", 50)) as plan:
        drawn = [plan.schedule(row).condition for row in range(20)]
    assert all({*drawn[n : n + 2]} == {"real", "sham"} for n in range(0, 20, 2))
    assert len({*drawn[::2]}) == 2
    said = in_process("check", tmp_path / "protocol.yaml")
    assert not re.search(r"Block .*(real|sham)", said) and "is a sham" in said


@pytest.mark.parametrize("share", [0, 0.5])
def test_ratings_follow_a_partner_at_the_stated_rate(tmp_path, share):
    changes = {"simulation": {"follows_confidence_share": share}, "learning": {"when": "never"}}
    protocol = study(tmp_path, "partner", 192, **changes)
    run_session(virtual_session(protocol, None, None, 1, tmp_path / "s", 0, 100), Operator())
    rows = open_session(tmp_path / "s").trials
    person, partner = (rows[rows["kind"] == kind] for kind in ("person", "machine"))
    ratings = person.groupby("condition")["rating"].mean()
    assert ratings["sure"] - ratings["unsure"] == pytest.approx(share * (80 - 35), abs=6)
    assert partner.groupby("condition")["correct"].mean().tolist() == pytest.approx([68 / 96] * 2)
    assert partner["level"].tolist() == person["level"].tolist() and person["level"].nunique() > 4


def test_the_staircase_goes_on_after_a_power_cut_and_replay_checks_it(tmp_path):
    protocol = study(tmp_path, "partner", 24)

    def cut(body, state):
        if isinstance(body, Synced) and body.trial == 15 and not (tmp_path / "cut").exists():
            shutil.copytree(tmp_path / "s", tmp_path / "cut")

    run_session(virtual_session(protocol, None, None, 1, tmp_path / "s", 0, 128), Operator(cut))
    run_session(reopen(tmp_path / "cut", headless=True), Operator())
    whole, resumed = (open_session(tmp_path / name).trials["level"] for name in ("s", "cut"))
    assert whole.tolist() == resumed.tolist() and whole.nunique() > 2
    assert "worked out again for 26 trials" in in_process("replay", tmp_path / "cut")


def test_a_rating_after_advice_is_stored_and_changes_no_decision(tmp_path):
    steps = [
        "scene",
        "answer",
        "rating",
        {"advice": {"from": "machine", "with": "rating"}},
        "rating",
    ]
    partner = {"engine": "scripted", "accuracy": 0.5, "shown_as": "teammate"}
    protocol = write_protocol(tmp_path, trial={"steps": steps}, machines=[partner])
    run_session(virtual_session(protocol, None, None, 2, tmp_path / "s", 0, 128), Operator())
    session = open_session(tmp_path / "s")
    people = session.trials[session.trials["kind"] == "person"]
    assert people[["rating_2", "rating_rt_ms", "rating_rt_ms_2"]].notna().all(axis=None)
    assert people["vote_2"].isna().all() and set(session.decisions["stage"]) == {1}
    assert "everything matches" in in_process("replay", tmp_path / "s")
    in_process("analyse", tmp_path / "s", "--out", tmp_path / "report")


@pytest.mark.parametrize(
    ("text", "seats", "line", "remedy"),
    [
        ("feedback:\n  show: decoded", 1, 3, "a has no EEG to decode; give it"),
        ("feedback:\n  decoded: sham", 1, 3, "nothing to fake; add decoded"),
        ("trial:\n  steps:\n  - scene: {level: staircase}\n  - answer", 1, 4, "--levels 10"),
        ("trial:\n  steps:\n  - scene: {level: staircase}\n  - answer", 2, 4, "one person at a"),
        ("decoder:\n  learns: rating", 1, 3, "add lock: scene"),
        ("decoder:\n  lock: scene\n  learns: rating", 1, 4, "put a blank before the answer"),
        ("trial:\n  steps: [scene, {answer: {with_rating: true}}]", 1, 3, "needs labels"),
        ("session:\n- blocks:\n    names: [7]", 1, 4, "no block 7; it has 1"),
    ],
)
def test_a_design_that_cannot_work_is_refused(tmp_path, text, seats, line, remedy):
    drawn = "{blocks: 1, scenes_per_block: 4, width_px: 480, height_px: 360, faces: 1}"
    (tmp_path / "p.yaml").write_text(f"stimuli: {{draw: {drawn}}}\n{text}\n")
    own = [{"name": name, "host": "localhost", "eeg": "none"} for name in "ab"[:seats]]
    rig = write_yaml(tmp_path / "rig.yaml", {"operator": "localhost", "seats": own})
    people = ["P1", "P2"][:seats]
    with pytest.raises(InputError) as caught:
        lab_session(tmp_path / "p.yaml", rig, None, people, tmp_path / "s", "pilot", True)
    assert line in [fault.line for fault in caught.value.faults if remedy in fault.message]
