import json
import re
import shutil

import mne
import mne_bids
import numpy as np
import pandas as pd
import pytest
from scipy import signal

from cyborg.decoding.preprocessing.filtering import band_pass
from cyborg.exchange.bids.export import export, open_sessions
from cyborg.exchange.events.table import read_event_table
from cyborg.record.messages.room import BadChannels, Note
from cyborg.storage.eeg import montage_of, recorded_answers, recorded_eeg, recorded_stream
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession, history
from cyborg.storage.xdf.reader import whole_chunks
from cyborg.storage.xdf.writer import XdfWriter
from cyborg.util.errors import InputError
from tests.exchange.validator import validated
from tests.support import cyborg

SEAT = "booth-pc-1"
NASTY = ("<script>alert(1)</script>", "=SUM(A1)", '"two\tcells\nand lines')


def run(sessions, root, **renamed):
    return export(open_sessions(sessions), root, renamed)


def read_back(root, subject="sim01"):
    path = mne_bids.BIDSPath(subject, "01", "detection", root=root, datatype="eeg")
    raw = mne_bids.read_raw_bids(path, verbose="error")
    events = path.copy().update(suffix="events", extension=".tsv").fpath
    return raw, pd.read_csv(events, sep="\t")


def as_another(session, path, codes=None, **changes):
    """Return a copy that passes for another session, maybe of other people."""
    folder = SessionFolder.open(shutil.copytree(session, path))
    members = []
    for member, code in zip(folder.info.members, codes or [None] * 3, strict=True):
        if code:
            old = folder.recording(member.seat)
            old.rename(old.with_name(f"sub-{code}.xdf")).parent.rename(path / f"new-{code}")
        members.append(member.model_copy(update={"participant": code or member.participant}))
    for code in filter(None, codes or ()):  # only now, since Windows takes SIM02 for sim02
        (path / f"new-{code}").rename(path / f"sub-{code}")
    folder.amend(**{"id": path.name, "members": tuple(members)} | changes)
    return path


def contents(root):
    return {p.relative_to(root).as_posix(): p.read_bytes() for p in root.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def dataset(simulated, tmp_path_factory):
    home = tmp_path_factory.mktemp("bids")
    session = shutil.copytree(simulated, home / "session")
    assert "added to" in cyborg("export", session, "--bids", home / "bids")
    return home / "bids"


@pytest.fixture(scope="module")
def troubled(simulated, tmp_path_factory):
    """The first seat again, with a note, a bad channel, a gap, and a recorder that restarts.

    Its amplifier runs fast and stamps in chunks; after the restart its clock is another. EX8 holds
    the time at which each sample was taken, and EX7 a wave of 1 microvolt on 262 mV.
    """
    home = tmp_path_factory.mktemp("troubled")
    folder = SessionFolder.open(shutil.copytree(simulated, home / "session"))
    stream, said, record = (
        recorded_stream(folder, SEAT),
        history(folder, [SEAT]),
        RecordedSession(folder),
    )
    said = [e for e in said if e.body.kind != "confidence" or e.body.trial > 12]
    for number, body in enumerate(
        [Note(seat=SEAT, text="Jane Doe sneezed"), BadChannels(seat=SEAT, channels=("Cz", "EX2"))]
    ):
        said.append(said[0].model_copy(update={"sender": "x", "sequence": number, "body": body}))
    onsets = {number: trial.shown[SEAT].time for number, trial in record.trials.items()}
    taken = np.arange(onsets[-2] - 2, onsets[14] + 0.1, 1 / 256.05)
    taken = taken[(np.abs(taken - onsets[4]) > 0.2) & (np.abs(taken - onsets[9] + 0.15) > 0.02)]
    samples = np.zeros((len(taken), len(stream.labels)), np.float32)
    samples[:, 0], samples[:, -1] = -8191999, taken - onsets[1]
    samples[:, -2] = 262_000 + np.sin(taken)
    jitter = np.random.default_rng(0).normal(0, 0.001, len(taken)).repeat(4)[: len(taken)]
    folder.recording(SEAT).unlink()
    before = taken < onsets[9] - 0.15
    for own, offset_s in ((before, 5000.0), (~before, 5003.0)):
        file = XdfWriter(folder.next_recording(SEAT), {}, 0)
        eeg, texts = file.add_eeg_stream(stream), file.add_text_stream("all", "Markers", 0)
        file.write_offset(eeg, 0, offset_s)
        for part in np.array_split(np.flatnonzero(own), 200):
            file.write_samples(eeg, samples[part], taken[part] + jitter[part] - offset_s)
        for envelope in said:
            file.write_text(texts, envelope.model_dump_json(), envelope.sent)
        file.close(0)
    schedule = json.loads((folder.path / "schedule.json").read_text())
    for number, item in schedule["blocks"][1]["trials"].items():
        item["image"] = ("/home/jane/a.png", "../x/b.png", r"C:\Users\jane\c.png")[int(number) % 3]
        item["extra"] = {
            "=mood": NASTY[int(number) % 3],
            "onset": "early",
            "Notes": "ask Jane",
            "filmed": "2021-12-24",
            "video": r"D:\jane\clip.mp4",
        }
    (folder.path / "schedule.json").write_text(json.dumps(schedule))
    outcome = run([folder.path], home / "bids")
    return home / "bids", record, samples, outcome


def test_every_trial_survives_writing_and_reading_back(dataset, simulated):
    tables = [pd.read_csv(simulated / f"{name}.tsv", sep="\t") for name in ("practice", "trials")]
    for person, expected in pd.concat(tables).groupby("member"):
        if person == "sim03":
            found = pd.read_csv(next(dataset.glob("sub-sim03/*/beh/*.tsv")), sep="\t")
        else:
            notes = read_back(dataset, person)[0].annotations
            scenes = [note["extras"] for note in notes if note["description"].endswith("scene")]
            found = pd.DataFrame(scenes).replace("n/a", np.nan)
            assert expected["confidence"].notna().sum() >= 4
        assert list(found["image"]) == list(expected["image"])
        np.testing.assert_allclose(found["response_time"] * 1e3, expected["rt_ms"], atol=1e-3)
        for name in ("trial", "correct", "confidence", "weight", "vote", "truth", "rating"):
            own = found.get(name, np.nan)  # MNE-BIDS drops an empty column
            np.testing.assert_allclose(np.array(own, float), expected[name], atol=1e-6)


def test_decode_reads_the_exported_events_as_the_session_s_trials(dataset, simulated):
    expected = pd.read_csv(simulated / "trials.tsv", sep="\t").query("member == 'sim01'")
    found = pd.DataFrame(
        map(vars, read_event_table(next(dataset.glob("sub-sim01/*/eeg/*_events.tsv"))).events)
    )
    for name in ("trial", "correct", "vote"):
        np.testing.assert_equal(found[name].to_numpy(float), expected[name].to_numpy(float))
    clicks = read_back(dataset)[1].query("trial_type == 'response'")["onset"]
    np.testing.assert_allclose((found["onset_s"] + found["response_s"]).dropna(), clicks)


def test_decode_takes_no_time_from_an_event_that_stands_at_a_gap_s_edge(troubled):
    events = read_event_table(next(troubled[0].glob("sub-sim01/*/eeg/*_events.tsv"))).events
    assert [event.trial for event in events] == [str(n + 1) for n in range(len(events))]
    assert [(event.recorded, event.response_s) for event in events[3::10]] == [(False, None)] * 2
    assert all(event.recorded for event in events[4:13])


def test_channels_have_their_sites_kinds_and_places(dataset):
    raw, _ = read_back(dataset, "sim02")
    kinds = dict(zip(raw.ch_names, raw.get_channel_types(), strict=True))
    assert [kinds[n] for n in ("Trig1", "Cz", "EX1", "EX3", "EX8")] == [
        *("stim", "eeg", "eeg", "eog", "misc")
    ]
    assert (raw.ch_names[1], raw.ch_names[48], raw.info["sfreq"]) == ("Fp1", "Cz", 256)
    places = raw.get_montage().get_positions()["ch_pos"]
    assert places["T7"][0] < places["Cz"][0] < places["T8"][0]
    sidecar = json.loads(next(dataset.glob("sub-sim02/*/eeg/*_eeg.json")).read_text())
    assert "EX1 and EX2" in sidecar["EEGReference"]


def test_events_stand_on_the_samples_that_the_decoder_took(dataset, simulated):
    folder = SessionFolder.open(simulated)
    record, settings, montage = (
        RecordedSession(folder),
        folder.protocol.decoder,
        montage_of(folder, SEAT),
    )
    assert (montage.scene_lag_s, montage.click_lag_s) == (0.032, 0.008)
    raw, events = read_back(dataset)
    stamps = np.concatenate([chunk.stamps for chunk in recorded_eeg(folder, SEAT)])
    first = int(np.flatnonzero(stamps == record.trials[1].confidences[SEAT].filter_start)[0])
    samples = raw.get_data(list(montage.columns), first) * 1e6
    apart = signal.sosfilt(band_pass(montage, settings), samples - samples[:, :1])
    filtered = apart[:64] - apart[64:].mean(axis=0)
    answers = recorded_answers(folder, record, SEAT, settings)
    at = events.set_index(["trial_type", "trial"])["sample"] - first
    for trial in range(1, 15):
        baseline = filtered[:, at["scene", trial] - 51 : at["scene", trial]].mean(axis=1)
        epoch = filtered[:, at["response", trial] + np.arange(-256, 128, 4)] - baseline[:, None]
        np.testing.assert_allclose(epoch, answers[trial].epoch, atol=0.01)


def test_events_stay_aligned_across_a_gap_and_a_second_recording(troubled):
    root, record, _, _ = troubled
    raw, events = read_back(root)
    taken = raw.get_data("EX8")[0] * 1e6 + record.trials[1].shown[SEAT].time
    at = events.dropna(subset="trial").set_index(["trial_type", "trial"])["sample"]
    for number in range(1, 14):
        trial, within_s = record.trials[number], 0.5 / 256 + 0.0015
        click_s = trial.first.responses[SEAT].time + 0.008
        assert taken[at["response", number]] == pytest.approx(click_s, abs=within_s)
        if number != 4:
            scene_s = trial.shown[SEAT].time + 0.032
            assert taken[at["scene", number]] == pytest.approx(scene_s, abs=within_s)
    assert ("scene_without_eeg", 4) in at and ("response_without_eeg", 14) in at
    gaps = events[events["trial_type"] == "BAD_gap"]
    assert list(gaps["sample"]) == [*np.flatnonzero(np.diff(taken) > 0.01), len(taken) - 1]
    np.testing.assert_allclose(gaps["lost_time"][:2], [0.4, 0.04], atol=0.008)
    markers = mne.io.read_raw(raw.filenames[0].with_suffix(".vhdr"), verbose="error").annotations
    assert list(markers.description).count("New Segment/") == 2


def test_microvolts_survive_on_an_offset_and_an_idle_trigger_is_its_code(troubled):
    raw, _ = read_back(troubled[0])
    microvolts = (raw.get_data("EX7")[0] * 1e6).astype(np.float32)
    np.testing.assert_array_equal(microvolts, troubled[2][:, -2])
    assert 1.9 < np.ptp(microvolts) < 2.1
    assert set(raw.get_data("Trig1")[0]) == {-8191999 & 0xFFFF}
    assert raw.info["bads"] == ["Cz", "EX2"]


def test_no_file_holds_a_date_host_path_or_note(troubled, simulated):
    root, _, _, outcome = troubled
    year = SessionFolder.open(simulated).info.started[:4]
    private = (
        rf"(?i)jane|sneezed|lab-pc|booth|2021-|{year}-\d\d|{year}\d{{16}}|\.\./|{root.parent.name}"
    )
    for name, content in contents(root).items():
        assert name.endswith(".eeg") or not re.search(private, name + content.decode()), name
    assert "Notes, filmed, video" in outcome.remarks[-1]
    assert read_back(root)[0].info["meas_date"] is None


def test_text_stays_text(troubled):
    scenes = read_back(troubled[0])[1].query("trial_type == 'scene'")
    assert set(scenes["mood"]) == {NASTY[0], "'=SUM(A1)", "'two cells and lines"}
    assert set(scenes["image"]) == {"a.png", "b.png", "c.png"}
    assert set(scenes["manifest_onset"]) == {"early"}


def test_the_official_validator_finds_no_error(troubled, simulated, tmp_path):
    root = shutil.copytree(troubled[0], tmp_path / "bids")
    run([as_another(simulated, tmp_path / "later", ["sim01", "p-2", "p_3"])], root)
    found = validated(root, tmp_path)
    assert [each for each in found["issues"]["issues"] if each["severity"] == "error"] == []
    assert sorted(found["summary"]["subjects"]) == ["p2", "p3", "sim01", "sim02", "sim03"]
    warned = {each["code"] for each in found["issues"]["issues"]}
    assert all(re.search("AUTHORS|KEY_RECOMMENDED", code) for code in warned), warned


def test_later_calls_add_and_change_nothing_else(dataset, simulated, tmp_path):
    root = shutil.copytree(dataset, tmp_path / "bids")
    people = pd.read_csv(root / "participants.tsv", sep="\t").assign(age=[20, 30, 40])
    people.to_csv(root / "participants.tsv", sep="\t", index=False, encoding="utf-8-sig")
    (root / "README").write_text("Ours.")
    before = contents(root)
    later = as_another(simulated, tmp_path / "later", ["SIM02", "new-1", None])
    outcome = run([dataset.parent / "session", later], root)
    added = [path.relative_to(root).as_posix() for path in outcome.written]
    assert added == ["sub-sim02/ses-02", "sub-new1/ses-01", "sub-sim03/ses-02"]
    after = contents(root)
    assert [name for name in before if before[name] != after[name]] == ["participants.tsv"]
    people = pd.read_csv(root / "participants.tsv", sep="\t")
    assert list(people["age"][:3]) == [20, 30, 40] and people["code"][3] == "new-1"
    use = json.loads((later / "uses.jsonl").read_text())
    assert (use["what"], use["place"]) == ("BIDS export", str(root.resolve()))


@pytest.mark.parametrize(
    ("changes", "renamed", "cause"),
    [
        ({"codes": ["sim-01", "b", "c"]}, {}, "sim-01 and sim01 would both be sub-sim01"),
        ({"codes": ["a_1", "a-1", "c"]}, {}, "a-1 and a_1 would both be sub-a1"),
        ({"data": "real"}, {}, "holds simulated data"),
        ({"status": "running"}, {}, "has not ended"),
        ({"replay_of": "the exported one"}, {}, "with other trials, settings or people"),
        ({}, {"sim01": "../x"}, "cannot be a participant's code"),
        ({}, {"sim01": "sim02"}, "the same code"),
        ({}, {"nobody": "a"}, "no participant nobody"),
    ],
)
def test_what_would_mix_people_or_kinds_is_refused(
    dataset, simulated, tmp_path, changes, renamed, cause
):
    if "replay_of" in changes:
        changes = {"replay_of": SessionFolder.open(simulated).info.id}
    before = contents(dataset)
    with pytest.raises(InputError, match=cause):
        run([as_another(simulated, tmp_path / "other", **changes)], dataset, **renamed)
    assert contents(dataset) == before


def test_kinds_are_not_mixed_in_one_call_and_simulated_is_marked(dataset, simulated, tmp_path):
    with pytest.raises(InputError, match="give each kind its own dataset"):
        run([simulated, as_another(simulated, tmp_path / "pilot", data="pilot")], tmp_path / "bids")
    marked = "README|description.json|participants.tsv|vhdr|vmrk|_eeg.json|events.tsv|beh.tsv"
    texts = [text for name, text in contents(dataset).items() if re.search(f"({marked})$", name)]
    assert len(texts) == 12 and all(b"simulated" in text.lower() for text in texts)


def test_a_damaged_recording_or_a_folder_in_use_is_refused(own_copy, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "README").write_text("Mine.")
    with pytest.raises(InputError, match="other files"):
        run([own_copy], tmp_path / "mine")
    assert contents(tmp_path / "mine") == {"README": b"Mine."}
    recording = SessionFolder.open(own_copy).recording(SEAT)
    chunks = (chunk for chunk in whole_chunks(recording) if chunk.end > 500_000)
    samples = next(chunk for chunk in chunks if len(chunk.content) > 5000)
    with recording.open("r+b") as file:
        file.seek(samples.end - 4096)
        file.write(bytes(4096))
    with pytest.raises(InputError, match="altered or damaged"):
        run([own_copy], tmp_path / "bids")
    assert not (tmp_path / "bids").exists()
