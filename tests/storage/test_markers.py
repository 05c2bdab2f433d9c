"""What another program finds in a person's file: plain markers, and the channels' types."""

import secrets
import shutil
from dataclasses import replace

import numpy as np
import pytest
import pyxdf

from cyborg import open_session
from cyborg.decoding.preprocessing.binding import bind
from cyborg.exchange.recordings import open_recording
from cyborg.protocol.rig import Eeg
from cyborg.record.messages.conductor import Broken, Closed
from cyborg.record.messages.eeg import StreamDescription
from cyborg.record.messages.room import Note
from cyborg.record.messages.seat import Hidden, Response, Shown
from cyborg.record.state.session import SessionState
from cyborg.runtime.streams.inlet import Finder
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from cyborg.storage.xdf.plain_markers import PlainMarkers
from cyborg.storage.xdf.reader import check_integrity, read_eeg_description, read_texts
from cyborg.storage.xdf.redaction import Redaction, rewrite
from cyborg.storage.xdf.repair import mend_file
from cyborg.storage.xdf.writer import XdfWriter
from tests.support import cyborg, read_tsv, start, wait_for, write_protocol, write_yaml


def events(path):
    """Return what EEGLAB would make events of: every stream of two types."""
    return [
        (word, stamp)
        for stream in pyxdf.load_xdf(path)[0]
        if stream["info"]["type"][0] in ("Markers", "Events")
        for (word,), stamp in zip(stream["time_series"], stream["time_stamps"], strict=True)
    ]


def types_in(path):
    (eeg,), _ = pyxdf.load_xdf(path, [{"type": "EEG"}])
    channels = eeg["info"]["desc"][0]["channels"][0]["channel"]
    return {channel["label"][0]: channel["type"][0] for channel in channels}


def marked(folder, *bodies):
    files = {seat: XdfWriter(folder / f"{seat}.xdf", {}, 0) for seat in "ab"}
    markers = PlainMarkers(files, state := SessionState())
    for stamp, body in enumerate(bodies):
        markers.note(body, stamp)
        state.hear(body, stamp)
    for file in files.values():
        file.close(len(bodies))
    return [" ".join(word for word, _ in events(folder / f"{seat}.xdf")) for seat in files]


def answered(seat, trial, present):
    common = {"seat": seat, "trial": trial, "time": 0}
    hidden = Hidden(**common, scene_ms=300, frames=18, late=False)
    return Shown(**common), hidden, Response(**common, present=present, rt_ms=None)


@pytest.mark.parametrize(
    ("trial", "answer", "end", "words"),
    [
        (1, True, Closed(trial=1, present=True), "answer_present was_present correct"),
        (1, False, Closed(trial=1, present=True), "answer_absent was_present error"),
        (1, None, Closed(trial=1, present=False), "no_answer was_absent"),
        (1, True, Closed(trial=1, present=None), "answer_present"),
        (1, True, Broken(trial=1, reason=""), "answer_present broken"),
        (1, True, Closed(trial=2, present=True), "answer_present"),
        (1, True, Note(text="still open"), "answer_present"),
    ],
)
def test_a_trial_is_told_in_a_few_words(tmp_path, trial, answer, end, words):
    assert marked(tmp_path, *answered("a", trial, answer), end) == [f"scene scene_end {words}", ""]


def test_practice_has_its_own_words_and_nobody_gets_another_s(tmp_path):
    bodies = [answered(seat, -1, seat == "a") for seat in ("a", "b", "recorded 1")]
    first, second = marked(tmp_path, *sum(bodies, ()), Closed(trial=-1, present=False))
    assert all(word.startswith("practice_") for word in f"{first} {second}".split())
    assert first.endswith("practice_answer_present practice_was_absent practice_error")
    assert second.endswith("practice_answer_absent practice_was_absent practice_correct")


SITES = ("Fp1", "Fp2", "Cz", "Pz")
EEG = Eeg(cap="custom", channels={s: s for s in SITES}, earlobes=["M1"], eyes=["VEOG"], box=2)
LABELS = ("Trig1", "Cz_Box1", *(f"{label}_Box2" for label in (*SITES, "M1", "VEOG", "AUX1")))


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("", "Trigger EEG EEG EEG EEG EEG EOG Misc"),
        ("STIM,x,eeg,eeg,eeg,eeg,EXG,,GSR", "STIM eeg eeg eeg eeg EXG EOG GSR"),
        ("STIM,x,pin,pin,pin,pin,EXG,EXG,GSR", "STIM EEG EEG EEG EEG EXG EXG GSR"),
    ],
    ids=["none", "some", "no word for EEG"],
)
def test_a_sender_s_types_are_kept_and_the_rig_supplies_the_rest(tmp_path, given, kept):
    stream = StreamDescription("BioSemi", "pc", 2048, LABELS, ("microvolts",) * len(LABELS))
    stream = replace(stream, channel_types=tuple(given.split(",")) if given else ())
    file = XdfWriter(tmp_path / "a.xdf", {}, 0)
    eeg = file.add_eeg_stream(bind("a", EEG, stream).description)
    file.write_offset(eeg, 0, 0)
    file.write_samples(eeg, np.zeros((2, 8), np.float32), np.arange(2) / 2048)
    file.close(1)
    played = open_recording(tmp_path / "a.xdf").tracks[-1].description
    assert list(types_in(tmp_path / "a.xdf").values()) == kept.split()
    assert read_eeg_description(tmp_path / "a.xdf").channel_types == tuple(kept.split())
    assert played.channel_types == tuple(kept.split())


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    home = tmp_path_factory.mktemp("markers")
    changes = {
        "stimuli": {"draw": {"scenes_per_block": 12}},
        "blocks": {"practice_blocks": 1, "practice_trials": 2},
        "simulation": {"specificity": 0.5, "specificity_sd": 0},
    }
    options = "--participants", 2, "--eeg-rate", 256, "--out", home / "s"
    cyborg("simulate", write_protocol(home, **changes), *options)
    return home / "s"


def own_file(session):
    return session / "sub-sim01/sub-sim01.xdf"


def own_rows(session):
    return [row for row in read_tsv(session / "trials.tsv") if row["member"] == "sim01"]


@pytest.mark.slow
def test_a_session_s_events_are_its_table_and_no_truth_comes_early(session):
    found, rows = events(own_file(session)), own_rows(session)
    scored = [each for each in found if not each[0].startswith("practice_")]
    assert len(found) - len(scored) == 2 * 5 and len(scored) == 12 * 5
    record = RecordedSession(SessionFolder.open(session))
    for index, row in enumerate(rows):
        words, times = zip(*scored[5 * index :][:5], strict=True)
        vote, right = row["vote"] == "1", row["correct"] == "1"
        said, was = ("present" if each else "absent" for each in (vote, vote == right))
        outcome = "correct" if right else "error"
        assert words == ("scene", "scene_end", f"answer_{said}", f"was_{was}", outcome)
        onset, closed = float(row["onset_s"]), record.trials[index + 1].sent[Closed, None]
        after = [float(row[name]) / 1e3 for name in ("scene_ms", "rt_ms")]
        assert times == pytest.approx([onset, *np.add(onset, after), closed, closed], abs=1e-3)
    assert {row["correct"] for row in rows} == {"0", "1"}
    types = types_in(own_file(session))
    assert [types[label] for label in ("Trig1", "B32", "EX1", "EX8")] == [
        *("Trigger", "EEG", "EEG", "Misc")
    ]
    assert pyxdf.load_xdf(own_file(session))[1]["info"]["cyborg_format"] == ["3"]


@pytest.mark.slow
def test_markers_are_no_messages_and_survive_a_rewrite_and_a_repair(session, tmp_path):
    file, before = shutil.copy(own_file(session), tmp_path / "a.xdf"), events(own_file(session))
    assert all(text.startswith(b"{") for text in read_texts(file))
    rewrite(file, Redaction("seat2", "sim02"))
    assert events(file) == before
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    mend_file(file, 0)
    whole, left = check_integrity(file), events(file)
    assert (whole.altered, whole.unfinished) == (None, None)
    assert 10 < len(left) < len(before) and left == before[: len(left)]


@pytest.mark.slow
def test_a_person_s_file_can_be_imported_by_its_plain_markers(session, tmp_path):
    trials = {
        "markers": "events",
        "scene": "scene",
        "target_present": "was_present",
        "target_absent": "was_absent",
    }
    person = {"response": "answer_*", "said_present": "*r_present", "said_absent": "*r_absent"}
    plan = write_yaml(
        tmp_path / "m.yaml", {"data": "simulated", "trials": trials, "people": person}
    )
    cyborg("import", own_file(session), "--map", plan, "--out", tmp_path / "s")
    table, rows = open_session(tmp_path / "s").trials, own_rows(session)
    for column in ("vote", "correct", "rt_ms"):
        assert list(table[column]) == pytest.approx([float(row[column]) for row in rows], abs=0.1)
    assert types_in(next((tmp_path / "s").glob("sub-*/*.xdf"))) == types_in(own_file(session))


@pytest.mark.slow
def test_a_withdrawal_leaves_only_the_others_markers(session, tmp_path):
    def marked_files():
        return {file.name: found for file in copy.rglob("*.xdf") if (found := events(file))}

    copy = shutil.copytree(session, tmp_path / "s")
    before = marked_files()
    cyborg("withdraw", copy, "sim02")
    assert before.pop("sub-sim02.xdf") and marked_files() == before != {}
    cyborg("replay", copy)


@pytest.mark.slow
def test_play_sends_the_markers_and_the_types(session, network):
    types, source_id = types_in(own_file(session)), secrets.token_hex(4)
    name = read_eeg_description(own_file(session)).name
    player = start("play", own_file(session), "--source-id", source_id)
    finder, inlets = Finder(network, [name, "events"]), []

    def played():
        inlets.extend(finder.look())
        found = {each.description.type: each.description for each in inlets}
        eeg = [each.description for each in inlets if each.description.source_id == source_id]
        return "Markers" in found and [each for each in eeg if each.type == "EEG"]

    try:
        (eeg,) = wait_for(played, 60)
    finally:
        player.kill()
    assert dict(zip(eeg.labels, eeg.channel_types, strict=True)) == types
