"""A session whose conditions differ in their steps, their machine and their rule."""

import re
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest

from cyborg.analysis.analyse import Options, analyse
from cyborg.analysis.table.of_sessions import of_sessions
from tests.analysis.tables import answers_of, crowd, curves_of, rows_of, words_of
from tests.support import cyborg, write_protocol, write_yaml

ADVICE = {"advice": {"from": ["teammates"], "with": ["rating"], "ms": 100}}
CONDITIONS = [
    {"name": "talk", "steps": ["scene", "answer", "rating", ADVICE, "answer"]},
    {"name": "told", "steps": [{"advice": {"from": "machine", "ms": 100}}, "scene", "answer"]},
    {
        "name": "joint",
        "machines": "none",
        "announce": "majority",
        "steps": ["scene", "answer", {"answer": {"by": "one", "only_if": "disagree"}}],
    },
]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("steps")
    protocol = write_protocol(
        folder,
        stimuli={"draw": {"blocks": 3, "scenes_per_block": 4}},
        machines=[{"engine": "paper"}],
        answers=["same", "different"],
        conditions=CONDITIONS,
    )
    rig = write_yaml(folder / "rig.yaml", {"seats": [{"name": n, "eeg": None} for n in "abc"]})
    cyborg("simulate", protocol, "--rig", rig, "--participants", 3, "--out", folder / "s")
    return analyse([folder / "s"], folder / "out", Options(as_recorded=True)), folder / "out"


def test_live_figures_say_their_stage_and_joint_is_no_rule_for_subsets(result):
    found, out = result
    trials = found.sessions[0].closed
    live = {(r["kind"], r["name"], r["stage"]): r for r in rows_of(out / "tables/live.csv")}
    votes = {"1": [t.decision.announced.present for t in trials]}
    votes["2"] = [t.group_vote for t in trials]
    for stage, said in votes.items():
        right = np.mean(np.array(said) == [t.truth for t in trials])
        assert float(live["group", "group", stage]["accuracy"]) == pytest.approx(right)
    assert live["rule", "joint", "2"]["trials"] == "4" and "joint" not in found.results.rules


def test_a_machine_is_scored_only_where_its_condition_had_it(result):
    machine = rows_of(result[1] / "tables/members.csv")[-1]
    assert (machine["trials"], machine["no_vote"]) == ("8", "0")


def test_groups_say_who_had_heard_each_other_or_the_machine(result):
    rows = [row for row in rows_of(result[1] / "groups.csv") if row["rule"] == "majority"]
    assert [float(row["heard_each_other"]) for row in rows] == [0, 1, 1]
    assert float(rows[0]["after_advice"]) == pytest.approx(1 / 3)


def test_the_pages_use_the_protocol_s_words_for_the_answers(result):
    for page in (result[1] / "report.html", result[1].parent / "s/report.html"):
        assert "\u201cdifferent" in words_of(page) and "absent" not in words_of(page)


def test_the_methods_tell_each_condition_s_own_steps_and_nothing_that_the_study_lacks(result):
    paragraphs = result[0].say.paragraphs("methods.of_sessions")
    talk, told, joint = (text for text in paragraphs if text.startswith("In the condition"))
    assert "their teammates' answers with their ratings for 100 ms" in talk
    assert "showed the machine's answer for 100 ms" in told and "no second answer" in told
    assert "one member, in turn, answered" in joint and "No machine took part" in joint
    assert "bonus of up to GBP 4.00" in paragraphs[0] and "saw no score" in " ".join(paragraphs)
    assert re.search(r"it was right on [\d.]+% of its 8 trials", " ".join(paragraphs))
    assert not re.search("EEG|[Dd]ecode", words_of(result[1] / "report.html"))


def test_the_methods_tell_a_group_s_deadline_from_that_of_a_person_alone(tmp_path):
    protocol = write_protocol(tmp_path, machines="none", fusion={"response_deadline_ms": 4000})
    rig = write_yaml(tmp_path / "rig.yaml", {"seats": [{"name": n, "eeg": None} for n in "ab"]})
    folders = [tmp_path / f"of{people}" for people in (1, 2)]
    for people, folder in enumerate(folders, 1):
        cyborg("simulate", protocol, "--rig", rig, "--participants", people, "--out", folder)
    report = analyse(folders, tmp_path / "out", Options(as_recorded=True))
    assert (
        "In groups, the answer was due within 4 s of the scene's onset; "
        "for people alone, there was no time limit."
    ) in report.say("methods.of_sessions")
    assert "The answer was due within 4 s" in words_of(folders[1] / "report.html")
    assert "group's decision" not in words_of(folders[0] / "report.html")


def test_a_trial_is_matched_by_all_its_pictures_and_its_repetition(result):
    session = result[0].sessions[0]

    def with_masks(name, masks):
        schedule, blocks = session.folder.schedule, []
        for block in schedule.blocks:
            first = schedule.items[1]
            trials = {
                n: first.model_copy(update={"images": {"mask": masks[n - 1]}}) for n in block.trials
            }
            blocks.append(block.model_copy(update={"trials": trials}))
        folder = replace(session.folder)
        vars(folder)["schedule"] = schedule.model_copy(update={"blocks": tuple(blocks)})
        record = deepcopy(session.record)
        for trial in record.trials.values():
            trial.truth = True
        return replace(session, name=name, folder=folder, record=record)

    rows = of_sessions([with_masks("1", "aab" * 4), with_masks("2", "baa" * 4)]).rows
    scenes = rows.groupby(["session", "trial"])["scene"].first()
    assert list(scenes["2"][:3]) == list(scenes["1"][[3, 1, 2]])
    assert rows["scene"].nunique() == 12 and rows["moment"].nunique() == 2


@pytest.mark.parametrize("following", [0, 0.6, 1])
def test_bayes_is_as_sure_as_it_is_right_where_people_copy_the_machine(following):
    rng = np.random.default_rng(0)
    signs, truth, _ = crowd(rng, 6, 400)
    machine = np.where((rng.random((1, 400)) < 0.75) == truth, 1.0, -1.0)
    signs = np.where(rng.random(signs.shape) < following, machine, signs)
    said = {"signs": machine[0], "stated": np.where(machine[0] > 0, 0.5, 0.9)}
    answers = answers_of(signs, truth, ("bayes",), machine=said, advice=(machine + 1) / 2)
    (p,) = curves_of(answers, sizes=[1], repeats=1).p_present()
    assert np.maximum(p, 1 - p).mean() == pytest.approx(np.mean((p > 0.5) == truth), abs=0.05)
