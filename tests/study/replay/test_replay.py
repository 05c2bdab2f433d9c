"""`simulate` and `replay`, through the real commands."""

import json
import shutil

import numpy as np
import pytest
import pyxdf

from cyborg.record.messages.conductor import Rewind
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.room import Drop, Ready
from cyborg.room.supervisor.run import run_session
from cyborg.runtime.operator import Operator
from cyborg.runtime.recorded_roles import RecordedConductor
from cyborg.stimuli.drawn import draw_set
from cyborg.storage.eeg import recorded_streams
from cyborg.storage.folder import SessionFolder
from cyborg.storage.models import load_prior
from cyborg.storage.recorded import RecordedSession
from cyborg.storage.xdf.reader import whole_chunks
from cyborg.study.new_session import virtual_session
from cyborg.study.replay.rerun import adopt_settings
from cyborg.study.replay.verify import Verifier
from cyborg.vision.engine import Match
from cyborg.vision.voter import Voter
from tests.support import cyborg, merged, read_tsv, write_protocol, write_yaml

SETTINGS = {
    "blocks": {"practice_blocks": 1, "practice_trials": 2},
    "machines": [{"fewest_of_each": 2}, {"name": "dlib", "engine": "paper"}],
    "simulation": {"specificity": 0.6, "specificity_sd": 0, "error_potential_uv": 60},
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = tmp_path_factory.mktemp("study")
    draw_set(study / "set", blocks=1, scenes_per_block=20, seed=0, size_px=(480, 360), faces=1)
    manifest = study / "set/manifest.csv"
    header, *rows = manifest.read_text().splitlines()
    manifest.write_text("\n".join([f"{header},note,vote", *(f"{r},=SUM(A1),x" for r in rows)]))
    protocol = write_protocol(study, **SETTINGS)
    options = "--participants", 2, "--stimuli", study / "set", "--eeg-rate", 256
    cyborg("simulate", protocol, *options, "--out", study / "s")
    return study


@pytest.fixture
def copy(study, tmp_path):
    return shutil.copytree(study / "s", tmp_path / "s")


def test_the_folder_holds_the_whole_session_and_says_that_it_is_simulated(study):
    session = study / "s"
    info = json.loads((session / "session.json").read_text())
    assert (info["version"], info["status"], info["data"]) == (3, "complete", "simulated")
    trials, decisions = read_tsv(session / "trials.tsv"), read_tsv(session / "decisions.tsv")
    assert (len(trials), len(decisions)) == (20 * 4, 20 * 7)
    assert len(read_tsv(session / "practice.tsv")) == 2 * 4
    for row in (*trials, *decisions):
        assert (row["data"], row["note"], row["manifest_vote"]) == ("simulated", "'=SUM(A1)", "x")
    for recording in session.rglob("*.xdf"):
        assert pyxdf.load_xdf(recording)[1]["info"]["data"] == ["simulated"]
    assert load_prior(session / "sub-sim01/model.npz").decoder_for("sim01").returning


def test_replay_reproduces_everything_and_rebuilds_a_lost_table(study, copy):
    (copy / "trials.tsv").unlink()
    output = cyborg("replay", copy, "--pixels")
    assert "44 confidences (largest difference 0.0e+00), 44 machine" in output
    assert "recomputed from the images' pixels" in output
    assert (copy / "trials.tsv").read_bytes() == (study / "s/trials.tsv").read_bytes()


def verdict_on(session, forge=lambda record: None, pixels=False, **info):
    """Verify a record as it would be had the roles said something else."""
    folder = SessionFolder.open(session).amend(**info)
    forge(record := RecordedSession(folder))
    for table in session.glob("*.tsv"):
        table.unlink()
    verdict = Verifier(folder, record, pixels).run()
    return verdict, [fault.message for fault in verdict.faults]


def forged(messages, key, **changes):
    messages[key] = messages[key].model_copy(update=changes)


def test_a_machine_s_vote_must_follow_from_its_distance(copy):
    def forge(record):
        forged(record.trials[20].machines, "dlib", threshold=0.9)
        forged(record.trials[9].machines, "machine", p_present=0.123)

    verdict, faults = verdict_on(copy, forge)
    assert verdict.machine_votes == 44
    assert [fault.split(" said")[0] for fault in faults] == ["trial 9: machine", "trial 20: dlib"]


def test_only_the_pixels_show_a_distance_that_was_recorded_wrongly(copy):
    def forge(record):
        said = record.trials[20].machines["dlib"]
        voter = Voter(SessionFolder.open(copy).protocol.machines[1])
        for number in range(1, 20):
            voter.vote(number, Match(record.trials[number].machines["dlib"].distance, 1))
            voter.closed(number, record.trials[number].truth)
        vote = voter.vote(20, Match(said.distance + 0.001, 1))
        record.trials[20].machines["dlib"] = vote.model_copy(update={"machine": "dlib"})

    assert not [fault for fault in verdict_on(copy, forge)[1] if "dlib said" in fault]
    assert verdict_on(copy, forge, pixels=True)[1][0].startswith("trial 20: dlib said")


def test_a_broken_trial_is_not_verified_and_no_model_may_name_it(copy):
    def breaking(number):
        def forge(record):
            record.trials[number].broken = "the recorder died"
            forged(record.trials[number].confidences, "seat1", weight=0.001)

        return forge

    verdict, faults = verdict_on(copy, breaking(20))
    assert (verdict.confidences, verdict.machine_votes, faults) == (42, 44, [])
    assert verdict.decisions == 21 * 7
    faults = verdict_on(copy, breaking(18))[1]
    assert faults.count("trial 20: its epoch or model cannot be made from the record") == 2


def test_after_a_withdrawal_the_output_says_what_is_unverifiable(copy):
    SessionFolder.open(copy).amend(withdrawn=1)
    (copy / "decisions.tsv").unlink()  # a withdrawal marks it
    output = cyborg("replay", copy)
    assert "44 confidences" in output and "44 machine votes and 0 decisions" in output
    assert "decisions are unverifiable" in output and "everything matches" not in output
    assert "distances were taken as recorded" in output
    verdict, faults = verdict_on(copy, prior_erased=True)
    assert (verdict.confidences, verdict.machine_votes, verdict.decisions, faults) == (0, 44, 0, [])
    assert "confidences and decisions are unverifiable" in verdict.unchecked[0]


def change(path, old, new):
    content = path.read_bytes()
    assert old in content
    path.write_bytes(content.replace(old, new, 1))


def alter_a_sample(session):
    path = session / "sub-sim02/sub-sim02.xdf"
    content = bytearray(path.read_bytes())
    content[[c.end for c in whole_chunks(path) if len(c.content) > 10_000][40] - 4] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("alter", "cause"),
    [
        (alter_a_sample, "sub-sim02.xdf: its checksum fails"),
        (
            lambda s: change(s / "sub-sim01/sub-sim01.xdf", b'"present":false', b'"present":true '),
            "sub-sim01.xdf: its checksum fails",
        ),
        (lambda s: change(s / "decisions.tsv", b"majority\t0", b"majority\t1"), "decisions.tsv:"),
        (lambda s: change(s / "schedule.json", b"true\x2c\n     ", b"false,\n     "), "label"),
        (lambda s: change(s / "protocol.yaml", b"pass_hz: 0.15", b"pass_hz: 1"), "confidence was"),
        (lambda s: next(s.glob("stimuli/scenes/*")).write_bytes(b""), "was altered"),
        (lambda s: (s / "group.xdf").unlink(), "missing"),
        (lambda s: (g := s / "group.xdf").write_bytes(g.read_bytes()[:30_000]), "incomplete"),
    ],
    ids=["sample", "vote", "table", "label", "setting", "image", "no file", "cut"],
)
def test_replay_exits_with_1_when_anything_was_altered(copy, alter, cause):
    alter(copy)
    assert cause in cyborg("replay", copy, status=1)


@pytest.mark.parametrize("name", ["margin", "eeg_evidence"])
def test_a_number_that_was_forged_with_its_checksums_is_found(copy, name):
    record = RecordedSession(folder := SessionFolder.open(copy))
    trial = record.trials[20]
    said, key = (
        (trial.first.decision.outcomes, "bayes")
        if name == "margin"
        else (trial.confidences, "seat1")
    )
    said[key] = said[key].model_copy(update={name: getattr(said[key], name) * 1.1 + 1e-2})
    assert any(f"{name} was" in str(fault) for fault in Verifier(folder, record).run().faults)


def test_a_replay_begins_though_a_role_was_ready_before_its_conductor_ran(study):
    folder = SessionFolder.open(study / "s")
    conductor = RecordedConductor(folder, folder, ["operator", "fusion"])
    header = {"session": "s", "sender": "operator", "start": 1, "sequence": 1, "sent": 0}
    conductor.recall([Envelope(**header, body=Ready(role="operator"))])
    assert conductor.wake_at() > 1
    conductor.handle(Ready(role="fusion"), 1)
    assert conductor.wake_at() <= 1 and isinstance(conductor.tick(1)[0], Rewind)


def test_a_replay_changes_only_the_settings_that_its_protocol_states(tmp_path):
    settings = {"machines": [{"engine": "paper"}], "feedback": {"show": ["machine"]}}
    slow = {"fusion": {"solo_response_deadline_ms": 9000}, "decoder": {"lowpass_hz": 30}}
    options = "--participants", 1, "--eeg-rate", 128, "--out", tmp_path / "s"
    cyborg("simulate", write_protocol(tmp_path, **settings, **slow), *options)
    other = write_yaml(tmp_path / "other.yaml", {"machines": "none", "fusion": {"miss_cost": 2}})
    assert "counted votes: 0 of 4" in cyborg("replay", tmp_path / "s", "--protocol", other)
    before, after = (SessionFolder.open(tmp_path / name).protocol for name in ("s", "s_replay1"))
    assert after == before.changed(machines=(), fusion=before.fusion.changed(miss_cost=2))


def test_altered_labels_change_nothing_up_to_and_including_the_first_altered_trial(study, tmp_path):
    first, relabelled = 14, shutil.copytree(study / "set", tmp_path / "set")
    source = SessionFolder.open(study / "s")
    altered = {item.image for n, item in source.schedule.items.items() if n >= first}
    rows = [line.split(",") for line in (relabelled / "manifest.csv").read_text().splitlines()]
    for row in rows:
        row[3] = str(1 - int(row[3])) if row[0] in altered else row[3]
    (relabelled / "manifest.csv").write_text("\n".join(map(",".join, rows)))
    output = cyborg("replay", study / "s", "--stimuli", relabelled, "--out", tmp_path / "again")
    assert "trials and their labels: 7 of 20" in output

    def judgements(folder, number):
        trial = RecordedSession(folder).trials[number]
        weights = {seat: (c.status, round(c.weight, 6)) for seat, c in trial.confidences.items()}
        decisions = {
            rule: (each.present, round(each.margin, 6))
            for rule, each in trial.first.decision.outcomes.items()
        }
        return trial.machines, weights, decisions

    again = SessionFolder.open(tmp_path / "again")
    assert all(
        judgements(source, n) == judgements(again, n) for n in (-2, -1, *range(1, first + 1))
    )
    assert {status for status, _ in judgements(source, first)[1].values()} == {"decoded"}
    assert judgements(source, first + 1)[1] != judgements(again, first + 1)[1]
    assert judgements(source, first)[0]["dlib"].learnt_from == first - 1


def test_other_settings_give_a_new_session_that_itself_replays(study, copy):
    changes = {
        "machines": "none",
        "decoder": {
            "engine": "paper",
            "fewest_trials": 6,
            "fewest_of_each": 2,
            "after_response_ms": 1500,
        },
        "trial": {"scene_ms": 9},
    }
    other = write_protocol(copy.parent, **merged(SETTINGS, changes))
    output = cyborg("replay", copy, "--protocol", other)
    assert "cannot change them: trial" in output and "counted votes: 0 of 40" in output
    assert "decisions of majority: 0 of 20" in output and "confidences: 0 of" not in output
    new = copy.with_name("s_replay1")
    assert {row["rule"] for row in read_tsv(new / "decisions.tsv")} == {
        "majority",
        "bci",
        "reported",
        "bayes",
    }
    assert "everything matches" in cyborg("replay", new)


def test_the_same_seed_simulates_the_same_session(tmp_path):
    protocol = write_protocol(tmp_path)
    for name, seed in (("a", 3), ("b", 3), ("c", 4)):
        cyborg("simulate", protocol, "--participants", 10, "--eeg-rate", 128, "--seed", seed,
               "--out", tmp_path / name)  # fmt: skip
    a, b, c = ((tmp_path / name / "trials.tsv").read_text() for name in "abc")
    assert a == b != c


def test_a_daisy_chain_gives_each_person_only_their_own_box(tmp_path):
    seats = [{"name": f"s{box}", "eeg": {"box": box, "rate_hz": 256}} for box in (1, 2, 4)]
    rig = write_yaml(tmp_path / "rig.yaml", {"seats": [*seats, {"name": "pilot", "eeg": "none"}]})
    options = "--rig", rig, "--participants", 4, "--out", tmp_path / "s"
    cyborg("simulate", write_protocol(tmp_path), *options)
    offsets = set()
    for code, box in (("sim01", 1), ("sim02", 2), ("sim03", 4)):
        path = tmp_path / f"s/sub-{code}/sub-{code}.xdf"
        (eeg,), _ = pyxdf.load_xdf(path, select_streams=[{"type": "EEG"}])
        labels = [c["label"][0] for c in eeg["info"]["desc"][0]["channels"][0]["channel"]]
        assert labels[0] == "Trig1" and len(labels) == 73
        assert all(label.endswith(f"_Box{box}") for label in labels[1:])
        assert np.abs(eeg["time_series"][:, 1:65]).max() < 30_000  # the empty box is railed
        offsets.add(round(eeg["time_series"][0, 1]))
    assert len(offsets) == 3
    statuses = {row["member"]: row["status"] for row in read_tsv(tmp_path / "s/trials.tsv")}
    assert list(statuses.values()) == ["untrained"] * 3 + ["no_eeg"]
    assert "12 confidences" in cyborg("replay", tmp_path / "s")


def test_a_session_whose_second_seat_was_dropped_from_the_start_replays_and_trains(tmp_path):
    folder = virtual_session(write_protocol(tmp_path), None, None, 2, tmp_path / "s", 0, 128)
    (operator := Operator()).say(Drop(seat="seat2", part="seat"))
    run_session(folder, operator)
    assert list(recorded_streams(folder)) == ["seat1"]
    assert "counted votes: 0 of 4" in cyborg("replay", folder.path, "--out", tmp_path / "again")
    cyborg("train", folder.path, "--out", tmp_path / "lab.npz")


def test_a_file_that_says_nothing_of_machines_keeps_those_that_were_there(tmp_path):
    protocol = write_protocol(tmp_path, machines="none", texts={"end": "Bye"})
    cyborg("simulate", protocol, "--participants", 1, "--eeg-rate", 256, "--out", tmp_path / "s")
    (tmp_path / "change.yaml").write_text("fusion: {miss_cost: 2}")
    changed, _, unchangeable = adopt_settings(
        SessionFolder.open(tmp_path / "s"), tmp_path / "change.yaml"
    )
    assert (changed.machines, changed.fusion.miss_cost, unchangeable) == ((), 2, [])
