import contextlib
import random
import re
from functools import partial
from pathlib import Path

import mne
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from cyborg import open_session
from cyborg.analysis.continuous.trigger_words import codes
from cyborg.exchange.importing.mapping import Map
from cyborg.exchange.importing.new_session import prepared
from cyborg.exchange.importing.reading import read
from cyborg.exchange.importing.template import describe
from cyborg.exchange.patterns import Patterns
from cyborg.exchange.recordings import open_recording
from cyborg.protocol.loading import walk
from cyborg.room.supervisor.run import run_session
from cyborg.runtime.operator import Operator
from cyborg.stimuli.drawn import draw_set
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from cyborg.study.replay.verify import Verifier
from cyborg.util.errors import InputError
from tests.exchange import foreign
from tests.support import cyborg, merged, read_tsv, write_yaml

TRIALS = foreign.make_trials(24)
PSYCHOPY = yaml.safe_load(foreign.PSYCHOPY_MAP)
NO_EEG = PSYCHOPY | {"people": PSYCHOPY["people"][0] | {"eeg": "none"}}


def imported(recording, map_text, out, codes=()):
    (map_file := out.with_suffix(".yaml")).write_text(map_text)
    with prepared(recording, map_file, out, codes) as (folder, source, *_):
        assert run_session(folder, Operator(), source).complete
    return open_session(out)


@pytest.fixture
def reading(tmp_path):
    """Read markers with the usual map, changed as given."""

    def attempt(markers=None, base=NO_EEG, **changes):
        stream = foreign.marker_stream(markers or foreign.psychopy_markers(TRIALS))
        recording = foreign.write_xdf(tmp_path / "markers.xdf", [stream])
        return read(recording, write_yaml(tmp_path / "map.yaml", merged(base, changes)), tmp_path)

    return attempt


def votes_of(found, person=0):
    return [(trial.truth, trial.answers[person].vote) for trial in found.trials]


def check_against(table, trials):
    assert list(table["truth"]) == [trial.present for trial in trials]
    np.testing.assert_equal(table["vote"].to_numpy(), np.array([t.vote for t in trials], float))
    expected_ms = [np.nan if t.vote is None else 1e3 * t.rt_s for t in trials]
    np.testing.assert_allclose(table["rt_ms"], expected_ms, atol=1.5)
    decoded = table.dropna(subset="confidence")
    assert len(decoded) > 12 and roc_auc_score(decoded["correct"], decoded["confidence"]) > 0.85


def test_a_labrecorder_file_becomes_a_session_that_replays(tmp_path):
    recording = foreign.labrecorder_file(tmp_path / "sub-P07_task-x_eeg.xdf", TRIALS)
    (tmp_path / "map.yaml").write_text(foreign.PSYCHOPY_MAP)
    said = cyborg("import", recording, "--map", tmp_path / "map.yaml", "--out", tmp_path / "one")
    assert "reference EX1, EX2" in said
    session = open_session(tmp_path / "one")
    table = session.trials
    check_against(table, TRIALS)
    assert (session.participants, session.data) == (("P07",), "simulated")
    assert list(table["image"]) == [trial.image for trial in TRIALS]
    assert list(table["block"]) == ["A"] * 12 + ["B"] * 12
    assert list(table["rating"][4:]) == [25 * (trial.rating - 1) for trial in TRIALS[4:]]
    folder = SessionFolder.open(session.path)
    verdict = Verifier(folder, RecordedSession(folder)).run()
    assert (verdict.faults, verdict.confidences) == ([], 24)
    # This protocol has a machine, which must not vote on placeholders.
    other = write_yaml(tmp_path / "other.yaml", {"learning": {"when": "block"}})
    cyborg("replay", session.path, "--protocol", other, "--out", tmp_path / "two")
    again = read_tsv(tmp_path / "two" / "trials.tsv")
    assert [row["status"] for row in again[11:13]] == ["untrained", "decoded"]
    assert {row["kind"] for row in again} == {"person"}
    assert SessionFolder.open(tmp_path / "two").info.placeholders
    assert not list(tmp_path.glob(".*"))


def test_an_actiview_file_gives_votes_from_truth_and_correctness(tmp_path):
    recording = foreign.actiview_file(tmp_path / "Jane Doe.bdf", TRIALS)
    session = imported(recording, foreign.ACTIVIEW_MAP, tmp_path / "session")
    check_against(session.trials, TRIALS)
    [code] = session.participants
    raw, epochs = session.raw(code), session.epochs(code, lock="scene")
    assert "jane" not in code.lower() and raw.ch_names[47] == "Cz"
    assert list(raw.get_data("Status")[0, epochs.events[:, 0]] % 256) == [
        11 if trial.present else 12 for trial in TRIALS
    ]
    assert not raw.get_data("Status")[0, epochs.events[:, 0] - 1].astype(int).__mod__(256).any()


def test_no_epoch_or_response_reaches_across_a_pause_of_actiview(tmp_path):
    trials = TRIALS[:8]
    labels, samples, _ = foreign.make_eeg(trials)
    status = foreign.status_words(foreign.actiview_codes(trials), len(samples), 256)
    status[round((trials[5].onset_s + 0.2) * 256) :][:256] |= 1 << 16
    recording = foreign.write_bdf(tmp_path / "a.bdf", labels[1:], samples[:, 1:], status, 256)
    table = imported(recording, foreign.ACTIVIEW_MAP, tmp_path / "session").trials
    assert list(table["status"][4:7]) == ["untrained", "no_response", "no_eeg"]


def test_two_amplifiers_and_a_daisy_chain_give_each_person_their_own(tmp_path):
    rng, stamps = np.random.default_rng(0), np.arange(128 * 10) / 128
    sites, samples = ["Fp1", "Fp2", "Cz", "Pz"], rng.normal(0, 20, (1280, 12)).astype(np.float32)
    chain = [f"{site}_Box{box}" for box in (1, 2) for site in sites]
    markers = [(t, "scene") for t in (3, 5, 7)]
    markers += [(t + 0.4 + n / 10, f"p{n} {n % 2}") for t in (3, 5, 7) for n in range(3)]
    recording = foreign.write_xdf(
        tmp_path / "three.xdf",
        [
            ("BioSemi", "pc1", 128, sites, samples[:, :4], stamps, 10),
            ("BioSemi", "pc2", 128, chain, samples[:, 4:], stamps, -10),
            foreign.marker_stream(markers),
        ],
    )
    plan = yaml.safe_load(describe(open_recording(recording))[1])
    plan["trials"] |= {"scene": "scene", "target_present": "scene"}
    for n, person in enumerate(plan["people"]):
        person |= {"response": f"p{n} *", "said_present": "* 1", "said_absent": "* 0"}
    session = imported(recording, yaml.safe_dump(plan), tmp_path / "session", ["a", "b", "c"])
    for n, code in enumerate("abc"):
        raw = session.raw(code)
        assert raw.ch_names == sites
        np.testing.assert_allclose(raw.get_data().T[:999] * 1e6, samples[:999, 4 * n : 4 * n + 4])
    np.testing.assert_allclose(session.trials["rt_ms"][:3], [400, 500, 600], atol=0.01)
    assert list(session.decisions.query("rule == 'majority'")["decision"]) == [0, 0, 0]
    plan["people"][2]["eeg"]["box"] = 1
    with pytest.raises(InputError, match="another person has these channels"):
        imported(recording, yaml.safe_dump(plan), tmp_path / "again")


def test_with_a_stimulus_set_the_machine_votes(tmp_path):
    scenes = draw_set(
        tmp_path / "set", blocks=1, scenes_per_block=4, seed=1, size_px=(480, 360), faces=1
    ).scenes
    markers = [(2 * n, f"C:\\lab\\{scene.image.name.upper()}") for n, scene in enumerate(scenes)]
    markers += [(2 * n + 0.5, "yes") for n in range(4)]
    recording = foreign.write_xdf(tmp_path / "a.xdf", [foreign.marker_stream(markers)])
    plan = {
        "trials": {"scene": "*.jpg", "scene_name": "*.jpg", "stimuli": "set"},
        "people": {"eeg": "none", "response": "yes", "said_present": "yes"},
    }
    machine = imported(recording, yaml.safe_dump(plan), tmp_path / "s").trials.query("faces > 0")
    assert list(machine["truth"]) == [scene.present for scene in scenes]
    assert machine["distance"].idxmin() == machine["truth"].idxmax()


def test_scenes_match_across_recordings_only_by_name(reading):
    def keys(seed, **changes):
        markers = foreign.psychopy_markers(foreign.make_trials(24, seed))
        items = reading(markers, trials=changes).schedule.items.values()
        return {(item.image, item.scene, item.target, item.present) for item in items}

    assert keys(1) == keys(2) and len({key[1] for key in keys(1)}) == 24
    first, second = (keys(seed, scene_name=[]) for seed in (1, 2))
    assert all({key[n] for key in first}.isdisjoint(key[n] for key in second) for n in (0, 1))


def test_any_two_of_truth_vote_and_correctness_give_the_third(reading):
    markers = list(foreign.psychopy_markers(TRIALS))
    answered = [trial for trial in TRIALS if trial.vote is not None]
    markers += [(t.click_s + 0.5, "good" if t.vote == t.present else "bad") for t in answered]
    judged = {"right": "good", "wrong": "bad"}
    no_votes = judged | {"said_present": [], "said_absent": []}
    no_truths = {"target_present": [], "target_absent": []}
    expected = [(trial.present, trial.vote) for trial in TRIALS]
    assert votes_of(reading(markers, people=no_votes)) == expected
    expected[3] = None, None
    assert votes_of(reading(markers, people=judged, trials=no_truths)) == expected
    tossed = reading(markers, people=no_votes, trials=no_truths)
    rights = [truth == vote for truth, vote in votes_of(tossed) if vote is not None]
    assert rights == [trial.vote == trial.present for trial in answered]
    assert 6 < sum(trial.truth for trial in tossed.trials) < 18 and "coin" in tossed.remarks[-1]
    with pytest.raises(InputError, match="swapped"):
        reading(markers, people={"right": "bad", "wrong": "good"})


@pytest.mark.parametrize(
    "skip", [{"skip_first": 12}, {"skip_until": "block B *"}, {"skip_from": "BLOCK a begins"}]
)
def test_practice_is_skipped(reading, skip):
    assert [t.name for t in reading(trials=skip).trials] == [t.image for t in TRIALS[12:]]


def test_markers_before_their_scene_need_a_start(reading):
    markers = [(t.onset_s - 0.1, f"next {t.image} {int(t.present)}") for t in TRIALS]
    markers += [(t.onset_s, "flip") for t in TRIALS] + [(t.click_s, "resp no") for t in TRIALS]
    rules = {"scene": "flip", "scene_name": "next {} *", "block": []}
    rules |= {"target_present": "next * 1", "target_absent": "next * 0"}
    with pytest.raises(InputError, match="come before their scene"):
        reading(markers, trials=rules)
    found = reading(markers, trials=rules | {"start": "next *"}).trials
    assert [(t.name, t.truth) for t in found] == [(t.image, t.present) for t in TRIALS]


def test_a_table_names_the_scenes_and_must_be_in_step(reading, tmp_path):
    def with_rows(trials):
        rows = (f"{t.image};{'yes' if t.present else 'no'};=SUM(A1)" for t in trials)
        (tmp_path / "log.csv").write_text("\n".join(["My log", "Image;Present;mood", *rows]))
        return reading(trials={"scene_name": [], "table": "log.csv"})

    items = with_rows(TRIALS).schedule.items.values()
    assert [(i.image, i.extra) for i in items] == [(t.image, {"mood": "=SUM(A1)"}) for t in TRIALS]
    with pytest.raises(InputError, match="23 rows, but the recording has 24"):
        with_rows(TRIALS[1:])
    with pytest.raises(InputError, match=r"log.csv:\d+: present is .* unlike the markers"):
        with_rows(TRIALS[1:] + TRIALS[:1])


def test_a_name_is_never_a_path(tmp_path):
    markers = [(1, "stim/target/../../<script>x"), (2, "resp no"), (3, "stim/foil/=SUM(A1)")]
    recording = foreign.write_xdf(tmp_path / "a.xdf", [foreign.marker_stream(markers)])
    session = imported(recording, yaml.safe_dump(NO_EEG), tmp_path / "s")
    images = [row["image"] for row in read_tsv(session.path / "trials.tsv")]
    assert images == ["../../<script>x", "'=SUM(A1)"]
    assert {path.name for path in tmp_path.iterdir()} == {"a.xdf", "s", "s.yaml"}
    with pytest.raises(InputError, match="cannot be a participant's code"):
        imported(recording, yaml.safe_dump(NO_EEG), tmp_path / "t", ["../x"])
    with pytest.raises(InputError, match="never overwritten"):
        imported(recording, yaml.safe_dump(NO_EEG), session.path)


@pytest.mark.parametrize(
    ("changes", "line", "cause"),
    [
        ({"version": 2}, "version", "reads version 1"),
        ({"trials": {"sceen": 1}}, "sceen", "did you mean scene"),
        ({"trials": {"scene": "11, 12"}}, "scene:", "no marker fits"),
        ({"trials": {"markers": "Psycho"}}, "markers", "write one of PsychoPy"),
        ({"trials": {"target_absent": "stim/*"}}, "target_absent", "both present and absent"),
        ({"trials": {"scene_name": "{}/*"}}, "scene_name", "is not one scene"),
        ({"people": {"said_absent": "resp nope"}}, "response", "neither right nor wrong"),
        ({"people": {"rating_highest": 4}}, "rating:", "has 5"),
        ({"people": {"eeg": None}}, "eeg", "write eeg: none"),
    ],
)
def test_a_fault_of_the_map_names_its_line(reading, tmp_path, changes, line, cause):
    with pytest.raises(InputError, match=cause) as caught:
        reading(**changes)
    lines = (tmp_path / "map.yaml").read_text().splitlines()
    assert line in lines[caught.value.faults[0].line - 1]


def test_simulated_data_cannot_come_back_as_real(simulated, tmp_path):
    plan = write_yaml(tmp_path / "map.yaml", NO_EEG | {"data": "real"})
    with pytest.raises(InputError, match="marked as simulated"):
        read(simulated / "group.xdf", plan, tmp_path)


def test_a_real_biosemi_file_is_listed_and_imported_by_its_own_map(shared_data, tmp_path):
    recording = shared_data / "formats" / "biosemi16_triggers.bdf"
    said = cyborg("import", recording, cwd=tmp_path)
    assert "40 x 254" in said and "40 x 255" in said
    text = (tmp_path / "biosemi16_triggers.map.yaml").read_text()
    for name, code in (("scene", 255), ("response", 254), ("right", 254)):
        text = text.replace(f" {name}: []", f" {name}: [{code}]")
    without_eyes = imported(recording, text, tmp_path / "without_eyes")
    assert len(without_eyes.trials) == 40
    assert SessionFolder.open(tmp_path / "without_eyes").rig.seats[0].eeg.eye_labels == ()
    text = text.replace("# channels: {Fp1: Ch1, Fp2: Ch2}", "channels: {Fp1: A1, Fp2: A2}")
    table = imported(recording, text, tmp_path / "session").trials
    assert (len(table), table["rt_ms"][0]) == (40, pytest.approx((586 - 414) / 0.256))


@given(st.lists(st.integers(1, 255), min_size=1, max_size=20), st.booleans())
def test_trigger_codes_are_found_at_their_first_sample_whatever_the_idle_word(sent, slow_pins):
    words = np.full(10 * len(sent) + 10, -8192000 | 0xFF00)
    for index, code in enumerate(sent):
        words[10 * index + 5 :][:4] |= code
        if slow_pins:
            words[10 * index + np.array([5, 8])] &= ~0xFF | (code & -code)
    begins, found = codes(words, 0xFFFF)
    assert (list(found), list(begins)) == (sent, list(range(5, 10 * len(sent), 10)))


@pytest.mark.parametrize(
    ("pattern", "marker", "value"),
    [
        ("011", "11", "11"),
        ("10-20", "21", None),
        ("s  1", "S 1", "S 1"),
        ("s 1", "S 11", None),
        ('*"image": "{}"*', '{"a": 1, "image": "x.png", "b": "y"}', "x.png"),
        ("a.c", "abc", None),
        ("*a" * 100 + "b", "a" * 2000, None),
    ],
)
def test_patterns(pattern, marker, value):
    found = Patterns([pattern]).match(marker)
    assert (found and found.value) == value


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("victim", ["a.xdf", "a.bdf", "map.yaml", "log.csv"])
def test_damaged_input_is_read_or_refused_by_name(tmp_path, victim):
    trials, rng = TRIALS[:3], random.Random(victim)
    sites, samples = ["Fp1", "Fp2", "Cz", "Pz"], np.random.default_rng(0).normal(0, 9, (1024, 4))
    status = foreign.status_words(foreign.actiview_codes(trials), 1024, 128)
    foreign.write_bdf(tmp_path / "a.bdf", sites, samples, status, 128)
    eeg = "EEG", "pc", 128, sites, samples, np.arange(1024) / 128, 0
    foreign.write_xdf(
        tmp_path / "a.xdf", [foreign.marker_stream(foreign.psychopy_markers(trials)), eeg]
    )
    (tmp_path / "log.csv").write_text(
        "image,vote,rating\n" + "\n".join(f"{t.image},{t.vote},{t.rating}" for t in trials)
    )
    text = foreign.PSYCHOPY_MAP.replace("people:", "  table: log.csv\npeople:")
    (tmp_path / "map.yaml").write_text(foreign.ACTIVIEW_MAP if victim == "a.bdf" else text)
    recording = tmp_path / ("a.bdf" if victim == "a.bdf" else "a.xdf")
    assert len(read(recording, tmp_path / "map.yaml", tmp_path).trials) == 3
    whole, outcomes = (tmp_path / victim).read_bytes(), []
    for _ in range(40):
        damaged = bytearray(whole[: rng.choice([None] * 4 + [rng.randrange(len(whole))])] or b" ")
        for _ in range(rng.randint(1, 3)):
            place = rng.randrange(min(len(damaged), rng.choice([1600, len(whole)])))
            damaged[place] = rng.choice(b"0019 -*{}[:,\n\0\xff\x7f")
        (tmp_path / victim).write_bytes(damaged)
        with contextlib.suppress(InputError):
            describe(open_recording(recording))
        try:
            outcomes.append(len(read(recording, tmp_path / "map.yaml", tmp_path).trials) <= 3)
        except InputError as error:
            outcomes.append(all(fault.file for fault in error.faults))
    assert all(outcomes)


def test_the_manuals_maps_are_the_ones_tested_here():
    text = (Path(__file__).parents[2] / "docs/how-to/import.md").read_text(encoding="utf-8")
    as_typed = partial(yaml.load, Loader=yaml.BaseLoader)
    shown = map(as_typed, re.findall(r"```yaml\n(.*?)```", text, re.DOTALL))
    tested = map(as_typed, (foreign.PSYCHOPY_MAP, foreign.ACTIVIEW_MAP))
    assert [Map(**each, data="simulated") for each in shown] == [Map(**each) for each in tested]
    named = set(re.findall(r"(\w+)[`:]", text))
    assert [path for path in walk(Map) if path[-1] not in named and len(path) > 1] == []


def test_damage_inside_a_file_and_a_cut_are_stated(tmp_path):
    bdf = foreign.write_bdf(tmp_path / "a.bdf", ["Cz"], np.ones((256, 1)), np.zeros(256), 128)
    assert open_recording(bdf).loss is None
    bdf.write_bytes(bdf.read_bytes()[:-3])
    assert "its end may be lost" in open_recording(bdf).loss
    bdf.write_bytes(bdf.read_bytes()[:800])
    with pytest.raises(InputError, match="holds no samples"):
        open_recording(bdf)
    stream = foreign.marker_stream(foreign.psychopy_markers(TRIALS))
    other = foreign.marker_stream([(1, "mark")], name="Other")
    whole = foreign.write_xdf(tmp_path / "a.xdf", [stream, other]).read_bytes()
    (tmp_path / "a.xdf").write_bytes(whole[:-3])
    assert "cut short" in open_recording(tmp_path / "a.xdf").loss
    (tmp_path / "a.xdf").write_bytes(whole.replace(b"\4\4\0\0\0mark", b"\7\4\0\0\0mark"))
    assert "damaged parts" in open_recording(tmp_path / "a.xdf").loss


def test_annotations_serve_as_markers_and_the_files_name_stays_out(tmp_path):
    volts = np.random.default_rng(0).normal(0, 2e-5, (5, 128 * 8))
    info = mne.create_info(["Fz", "Cz", "Pz", "Oz", "VEOG"], 128, ["eeg"] * 4 + ["eog"])
    raw = mne.io.RawArray(volts, info, first_samp=500, verbose="error")
    raw.set_annotations(mne.Annotations([3, 3.5, 5, 5.25], 0, ["S 11", "R  1", "S 12", "R  2"]))
    raw.save(tmp_path / "Jane_raw.fif", verbose="error")
    plan = {
        "trials": {"scene": "S *", "target_present": "S 11", "target_absent": "S 12"},
        "people": {"response": "R *", "right": "R 1", "wrong": "R 2"},
    }
    session = imported(tmp_path / "Jane_raw.fif", yaml.safe_dump(plan), tmp_path / "s", ["p"])
    assert list(session.trials["vote"]) == [1, 1]
    assert list(session.raw("p").annotations.onset) == [3, 3.5, 5, 5.25]
    assert session.decoder_epochs("p").get_channel_types() == ["eeg"] * 4 + ["eog"]
    assert not [p for p in session.path.rglob("*") if p.is_file() and b"Jane" in p.read_bytes()]
