"""Two simulated sessions, on the same scenes in another order, from their folders to a report."""

import json
import shutil
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

from cyborg import evaluate_groups, open_session
from cyborg.analysis.analyse import Options, analyse
from cyborg.analysis.eeg import recordings
from cyborg.analysis.eeg.folds import out_of_fold
from cyborg.analysis.eeg.recordings import jobs_for, read, read_all
from cyborg.analysis.groups.pools import pools_of
from cyborg.analysis.report.analysis_report import AnalysisReport
from cyborg.analysis.report.page import as_csv
from cyborg.analysis.results import Results
from cyborg.analysis.session_report import write_session_report
from cyborg.analysis.table.of_sessions import of_sessions
from cyborg.analysis.table.sessions import Reading, Session, open_sessions
from cyborg.analysis.tables import of_quality
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.trials import Trials
from cyborg.protocol.engines import Decoder
from cyborg.record.messages.room import Note
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from cyborg.storage.summary import summarise
from cyborg.util.errors import InputError
from cyborg.vision.folds import cross_validate
from tests.analysis.tables import rows_of, words_of
from tests.support import cyborg, read_tsv, write_protocol, write_yaml

SCRIPT = "<script>document.title='run'</script>"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A pair with EEG, and then one person without."""
    folder = tmp_path_factory.mktemp("study")
    protocol = write_protocol(
        folder,
        stimuli={"draw": {"blocks": 2, "scenes_per_block": 20}},
        machines=[{"engine": "paper"}],
        learning={"when": "block"},
        conditions=[{"name": "plain"}, {"name": "brief", "scene_ms": 200}],
        simulation={"error_potential_uv": 40, "specificity_sd": 0, "sensitivity_sd": 0},
    )
    rig = write_yaml(folder / "rig.yaml", {"seats": [{"name": "desk", "eeg": None}]})
    cyborg("simulate", protocol, "--participants", 2, "--eeg-rate", 128, "--out", folder / "pair")
    cyborg(
        "simulate",
        protocol,
        "--participants",
        1,
        "--seed",
        1,
        "--rig",
        rig,
        "--out",
        folder / "one",
    )
    return folder


@pytest.fixture(scope="module")
def result(study, tmp_path_factory):
    out = tmp_path_factory.mktemp("result")
    return analyse([study], out, Options(by="Condition")), out


def session_of(path, **changes):
    folder = SessionFolder.open(path)
    folder = replace(folder, info=folder.info.model_copy(update=changes))
    return Session(path.name, folder, RecordedSession(folder, checked=False))


def test_people_of_different_sessions_are_matched_by_scene(study, result):
    margins, truths = defaultdict(int), {}
    tables = [read_tsv(study / name / "trials.tsv") for name in ("pair", "one")]
    assert tables[0][0]["block"] != tables[1][0]["block"]
    for row in (row for table in tables for row in table if row["kind"] == "person"):
        margins[row["image"]] += 2 * int(row["vote"]) - 1
        truths[row["image"]] = row["truth"] == "1"
    rows = {(row["rule"], row["size"]): row for row in rows_of(result[1] / "groups.csv")}
    expected = np.mean([(margins[image] > 0) == truth for image, truth in truths.items()])
    assert float(rows["majority", "3"]["accuracy"]) == pytest.approx(expected)
    assert len(rows) == 7 * 3 and result[0].results.pools[0].people == ("sim01", "sim01s1", "sim02")


def test_live_figures_are_the_session_s_own_and_are_kept_apart(study, result):
    folder = SessionFolder.open(study / "pair")
    summary = summarise(folder, RecordedSession(folder, checked=False))
    live = {r["name"]: r for r in rows_of(result[1] / "tables/live.csv") if r["session"] == "pair"}
    for name, score in (summary.scores.rules | summary.scores.machines).items():
        assert float(live[name]["accuracy"]) == pytest.approx(score.accuracy)
        assert live[name]["basis"] == "decided live"
    assert {row["basis"] for row in rows_of(result[1] / "groups.csv")} == {"offline, 8 folds"}


def test_pooled_groups_use_the_first_session_s_distances_with_8_folds(study, result):
    (pool,), names = result[0].results.pools, result[0].results.offline.scene_names
    rows = {r["image"]: r for r in read_tsv(study / "pair/trials.tsv") if r["kind"] == "machine"}
    distances = np.array([float(rows[scene]["distance"] or "nan") for scene in names])
    tabled = {row["criterion"]: row for row in rows_of(result[1] / "tables/thresholds.csv")}
    for criterion in ("f1", "kappa", "accuracy"):
        expected = cross_validate(distances, pool.truth, criterion)
        assert float(tabled[criterion]["threshold"]) == pytest.approx(expected.thresholds.mean())
    np.testing.assert_allclose(pool.votes.machine_weights[0], expected.weight, atol=1e-5)


def test_the_error_potential_is_found_where_and_when_it_was_simulated(result):
    scores = {
        row["participant"] or row["kind"]: row for row in rows_of(result[1] / "tables/decoders.csv")
    }
    assert list(scores) == ["sim01", "sim02", "mean"]
    assert float(scores["mean"]["eeg_within"]) > 0.8 > float(scores["mean"]["eyes_within"])
    assert float(scores["mean"]["muscle_within"]) < 0.6
    pattern = (r for r in rows_of(result[1] / "tables/patterns.csv") if r["feature"] == "wave")
    assert max(pattern, key=lambda r: abs(float(r["correlation"])))["site"][-1] in "z12"
    wave = [row for row in rows_of(result[1] / "tables/averages.csv") if row["site"] == "FCz"]
    trough = min(wave, key=lambda row: float(row["wrong_uv"]) - float(row["right_uv"]))
    assert 20 < float(trough["time_ms"]) < 120


def test_a_split_by_condition_holds_each_vote_once(study, result):
    levels = result[0].tables["groups_by"].query("rule == 'majority' and size == 1")
    for condition, accuracy in zip(levels["level"], levels["accuracy"], strict=True):
        rows = [row for name in ("pair", "one") for row in read_tsv(study / name / "trials.tsv")]
        own = [
            int(r["correct"]) for r in rows if (r["condition"], r["kind"]) == (condition, "person")
        ]
        assert accuracy == pytest.approx(np.mean(own))
    assert set(levels["level"]) == {"plain", "brief"}


def test_every_file_is_marked_as_simulated_and_withdrawal_can_find_them(study, result):
    files = [file for file in result[1].rglob("*") if file.is_file()]
    unmarked = [file.name for file in files if b"simulated" not in file.read_bytes()]
    assert len(files) > 30 and sorted(unmarked) == [
        "contrasts.csv",
        "findings.csv",
    ]  # of fixed columns
    use = json.loads((study / "one/uses.jsonl").read_text().splitlines()[0])
    assert (use["what"], use["place"]) == ("analysis", str(result[1].resolve()))


def test_no_confidence_has_seen_its_own_fold_s_truth():
    rng = np.random.default_rng(0)
    trials, correct = Trials.of(rng.normal(size=(64, 4, 48))), rng.random(64) < 0.6
    given = Montage(256, (0, 1, 2, 3), (), ()), Decoder(engine="paper")
    before = out_of_fold(trials, correct, *given)
    after = out_of_fold(trials, correct ^ (np.arange(64) < 8), *given)
    assert (before[:, :8] == after[:, :8]).all() and (before[0, 8:] != after[0, 8:]).any()


def test_workers_give_what_one_process_does_and_report_damage(study, tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "_WORTH_A_PROCESS_BYTES", 0)
    folder = SessionFolder.open(shutil.copytree(study / "pair", tmp_path / "pair"))
    sessions = [session_of(folder.path)]
    first, second = jobs = jobs_for(sessions, of_sessions(sessions), False, ())[1:]
    cut, damaged = (folder.recording(job.seat) for job in jobs)
    cut.write_bytes(cut.read_bytes()[:-500_000])
    readings = read_all(jobs, 2, lambda: None)
    assert readings == [read(first), Reading("pair")] and "incomplete" in readings[0].faults[0]
    assert 0 < session_of(folder.path).rows.query("seat == 'seat1'")["vote"].count() < 40
    damaged.write_bytes(damaged.read_bytes().replace(b'"present":true', b'"present":null', 1))
    with pytest.raises(InputError, match="checksum fails"):
        read(second)


def test_a_damaged_file_stops_nothing_once_its_person_is_excluded(study, tmp_path):
    folder = SessionFolder.open(shutil.copytree(study / "pair", tmp_path / "pair"))
    file = folder.recording(next(iter(folder.members)))
    file.write_bytes(file.read_bytes().replace(b'"present":true', b'"present":null', 1))
    with pytest.raises(InputError, match="or add --exclude sim01"):
        analyse([folder.path], tmp_path / "out", Options(as_recorded=True))
    found = analyse([folder.path], tmp_path / "out", Options(as_recorded=True, exclude=("SIM01",)))
    assert found.results.pools[0].people == ("sim02",)
    assert "Everyone" not in set(found.tables["with_and_without"]["variant"])
    methods = found.say("methods.of_analysis")
    assert "1 person [give the reason]" in methods and "sim01" not in methods


def test_a_verdict_names_each_fault_and_the_pay(study):
    sessions = [session_of(study / "pair")]
    answers, counts = of_sessions(sessions), of_quality.quality(sessions)
    found = of_quality.verdicts(sessions, answers, counts)
    assert list(found["faults"]) == ["", ""]
    assert list(found["pay"]) == list(
        summarise(sessions[0].folder, sessions[0].record).pay.values()
    )
    counts.loc[0, ["no_vote", "decoded", "untrained", "channels_lost"]] = 16, 4, 0, 20
    assert of_quality.verdicts(sessions, answers, counts)["faults"][0].split("; ") == [
        "no answer on 16 of 40 trials",
        "no usable EEG for 20 of 24 answers",
        "20 of 64 channels bad or dead",
    ]


def test_joined_votes_leave_out_what_someone_never_saw_and_give_bayes_the_eeg(study):
    votes = open_session(study / "pair", verify=False).votes
    short = votes.drop(votes.index[votes["participant"] == "sim02"][10:])
    alone = evaluate_groups(short).set_index(["rule", "size"])["accuracy"]
    assert alone["majority", 1] == pytest.approx((short["vote"] == short["truth"]).mean())
    bare = evaluate_groups(short.drop(columns=["p_correct", "eeg_evidence"]))
    assert alone["bayes", 1] != bare.set_index(["rule", "size"])["accuracy"]["bayes", 1]


def test_a_rule_whose_plugin_this_pc_lacks_is_named(result):
    answers = result[0].results.everything
    results = Results(replace(answers, rules=("majority", "gone")))
    said = AnalysisReport(results, result[0].sessions, [], [], None).say("cautions.of_analysis")
    assert "gone is not scored" in said and "on this PC" in said


def test_a_seat_with_hardware_triggers_has_their_lags_in_the_timing(study, tmp_path):
    pair = shutil.copytree(study / "pair", tmp_path / "pair")
    rig = (pair / "rig.yaml").read_text()
    (pair / "rig.yaml").write_text(rig.replace("triggers: null", "triggers: {port: COM3}", 1))
    analyse([pair], tmp_path / "out", Options(as_recorded=True))
    assert words_of(tmp_path / "out/report.html").count("trigger after marker") == 1


@pytest.mark.parametrize(
    ("file", "old", "new", "cause", "option"),
    [
        (
            "protocol.yaml",
            "fixation_ms: 250",
            "fixation_ms: 9",
            "fixation_ms: was",
            "mix_protocols",
        ),
        ("session.json", '"data": "simulated"', '"data": "real"', "is real data", "mix_kinds"),
    ],
)
def test_unlike_sessions_are_pooled_only_if_told_to(study, tmp_path, file, old, new, cause, option):
    other = shutil.copytree(study / "one", tmp_path / "other")
    (other / file).write_text((other / file).read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        open_sessions([other, study / "pair"])
    assert list(open_sessions([other, study / "pair"], **{option: True})) == ["pair", "other"]


def test_no_sitting_and_no_person_counts_twice(study, tmp_path):
    replayed = SessionFolder.open(shutil.copytree(study / "one", tmp_path / "again"))
    replayed.amend(id="0" * 16, replay_of=replayed.info.id)
    with pytest.raises(InputError, match="the same session"):
        open_sessions([study, replayed.path], True, True)
    once = session_of(study / "one")
    twice = of_sessions([once, replace(once, name="another day")])
    (pool,) = pools_of(twice)
    assert (pool.people, pool.shown.sum(), twice.groups) == (("sim01s1",), 40, ("one",))
    live, recorded = SessionFolder.open(study / "pair").info.members
    borrowed = session_of(study / "pair", members=(live,), teammates=(recorded,))
    assert pools_of(of_sessions([borrowed]))[0].people == ("sim01",)


def test_scenes_with_two_labels_are_refused(study):
    first, second = session_of(study / "pair"), session_of(study / "one")
    second.record.trials[1].truth ^= True
    with pytest.raises(InputError, match="has another label in"):
        of_sessions([first, second])


def test_a_rule_whose_input_nobody_has_is_left_out(study, tmp_path):
    results = Results(of_sessions([session_of(study / "one")]))
    assert results.rules == ["majority", "majority_resnet", "reported", "bayes"]
    with pytest.raises(InputError, match="there are session, block, condition"):
        analyse([study / "one"], tmp_path, Options(by="colour"))


def test_a_session_s_own_page_keeps_notes_as_text(study, tmp_path):
    folder = SessionFolder.open(shutil.copytree(study / "one", tmp_path / "one"))
    record = RecordedSession(folder, checked=False)
    for text in (SCRIPT, "=SUM(A1)", "\t@SUM(A1)", "../x"):
        record.envelopes.append(record.envelopes[-1].model_copy(update={"body": Note(text=text)}))
    page = write_session_report(folder, record).read_text(encoding="utf-8")
    person = summarise(folder, record).scores.people["desk"]
    assert f"<b>{person.accuracy:.1%}</b>" in page and "Simulated data" in page
    assert "the scene for 300 ms" in page and "the scene for 200 ms" in page
    assert "<script" not in page and "&lt;script&gt;" in page and "../x" in page
    notes = as_csv(of_quality.notes([Session("one", folder, record)]))
    assert b",'=SUM(A1)" in notes and b",'@SUM" in notes


def test_a_session_that_ended_before_any_label_still_gets_its_page(study, tmp_path, monkeypatch):
    folder = SessionFolder.open(shutil.copytree(study / "one", tmp_path / "one"))
    record = RecordedSession(folder, checked=False)
    record.trials.clear()
    record.ending = "aborted"
    page = words_of(write_session_report(folder, record))
    monkeypatch.setattr(RecordedSession, "closed", lambda *_, **__: [])
    assert "There is no score" in page and "was ended early, after 0 trials" in page
    with pytest.raises(InputError, match="nothing can be scored"):
        analyse([folder.path], tmp_path / "out")
