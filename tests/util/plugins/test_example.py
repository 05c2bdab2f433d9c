"""The example package, through the real commands."""

import csv

import mne
import numpy as np
import pytest

from cyborg.stimuli.drawn import draw_set
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from tests.support import cyborg, read_tsv, write_protocol

pytestmark = pytest.mark.usefixtures("site")

PLUGINS = {
    "decoder": {"engine": "windows"},
    "machines": [{"engine": "correlation"}],
    "fusion": {"rules": ["majority", "surest"], "announce": "surest"},
    "simulation": {"error_potential_uv": 60, "specificity": 0.6, "specificity_sd": 0},
}


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def lab(tmp_path_factory, site):
    lab = tmp_path_factory.mktemp("lab")
    draw_set(lab / "set", blocks=1, scenes_per_block=20, seed=0, size_px=(480, 360), faces=1)
    protocol = write_protocol(lab, stimuli={"draw": None, "folder": "set"}, **PLUGINS)
    cyborg("simulate", protocol, "--participants", 2, "--eeg-rate", 128, "--out", lab / "s")
    return lab


def test_a_session_uses_all_three_and_replays(lab):
    rows = read_tsv(lab / "s/trials.tsv")
    assert {row["status"] for row in rows[-6:]} == {"decoded", "matched"}
    announced = [row for row in read_tsv(lab / "s/decisions.tsv") if row["announced"] == "1"]
    assert [row["rule"] for row in announced] == ["surest"] * 20
    for decision in announced:
        people = [r for r in rows if r["trial"] == decision["trial"] and r["kind"] == "person"]
        if people[0]["rating"] != people[1]["rating"]:
            assert decision["decision"] == max(people, key=lambda r: int(r["rating"]))["vote"]
    assert "20 machine votes and 40 decisions" in cyborg("replay", lab / "s")


def test_the_live_roles_use_all_three_with_a_trained_model(lab):
    assert "a decoder (windows)" in cyborg("train", lab / "s", "--out", lab / "lab.npz")
    protocol = write_protocol(lab, "live.yaml", learning={"prior": "lab.npz"}, **PLUGINS)
    cyborg("run", protocol, "--participants", "A", "--simulate", "--headless", "--out", lab / "l")
    assert {"decoded", "matched"} <= {row["status"] for row in read_tsv(lab / "l/trials.tsv")}
    assert [row["rule"] for row in read_tsv(lab / "l/decisions.tsv")].count("surest") == 4


def test_without_the_package_a_session_opens_and_only_recomputing_is_refused(lab, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    said = cyborg("replay", lab / "s", status=2)
    assert "correlation" in said and "this PC" in said and "install the package" in said
    assert "--as-recorded" in cyborg("analyse", lab / "s", "--out", lab / "results", status=2)
    built_in = {
        "decoder": {"engine": "default"},
        "machines": [],
        "fusion": {"rules": ["majority"], "announce": "auto"},
    }
    other = write_protocol(lab, "own.yaml", learning={"when": "never"}, **built_in)
    said = cyborg("replay", lab / "s", "--protocol", other, "--out", lab / "own")
    assert "decisions of majority" in said
    assert len(RecordedSession(SessionFolder.open(lab / "own")).closed()) == 20


def test_vision_scores_a_plugin_and_leaves_out_the_scenes_on_which_it_fails(lab):
    cyborg("vision", lab / "set", "--engine", "correlation", "--out", lab / "votes.csv")
    seen = {row["image"]: float(row["distance"]) for row in read_csv(lab / "votes.csv")}
    live = {r["image"]: float(r["distance"]) for r in read_tsv(lab / "s/trials.tsv") if r["faces"]}
    assert seen == pytest.approx(live, abs=1e-5)
    said = cyborg("vision", lab / "set", "--engine", "blinks", "--out", lab / "votes.csv")
    assert said.count(".jpg: the vision engine blinks (faulty 0.3) returned the distance nan") == 5
    assert len(read_csv(lab / "votes.csv")) == 15


def test_decode_takes_a_plugin_and_marks_the_trials_on_which_it_fails(tmp_path):
    rng, onsets = np.random.default_rng(0), 3 + 2 * np.arange(40)
    correct, volts = np.arange(40) % 3 > 0, rng.normal(0, 5e-6, (3, 8600))
    for onset in onsets[~correct]:
        volts[:, 100 * onset + 60 : 100 * onset + 80] -= 20e-6
    raw = mne.io.RawArray(volts, mne.create_info(["Fz", "Cz", "Pz"], 100, "eeg"), verbose="error")
    raw.save(tmp_path / "a_raw.fif", verbose="error")
    rows = [f"{t},0.5,{right},{t == 81}" for t, right in zip(onsets, correct, strict=True)]
    (tmp_path / "e.csv").write_text("\n".join(["onset,response_time,correct,vote", *rows]))

    def decode(name, status=0):
        options = "--events", tmp_path / "e.csv", "--train", 25, "--out", tmp_path / "o.csv"
        return cyborg("decode", tmp_path / "a_raw.fif", *options, "--decoder", name, status=status)

    assert "AUC 1.000" in decode("windows")
    assert "the decoder chatty (faulty 0.3) returned NaN" in decode("chatty")
    assert [row["status"] for row in read_csv(tmp_path / "o.csv")] == ["decoded"] * 14 + ["failed"]
    assert "did you mean windows?" in decode("window", status=2)
