"""Priors, conditions and machines that read a table, through the real commands."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from cyborg.experiment.feedback import feedback_screen
from cyborg.experiment.wording import Wording
from cyborg.record.messages.conductor import Page
from cyborg.stimuli.drawn import draw_set
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import read_envelopes
from tests.support import cyborg, read_tsv, write_protocol, write_yaml

PEOPLE = {"error_potential_uv": 40, "specificity": 0.65, "specificity_sd": 0}


def simulate(protocol, out, *options, people=2, status=0):
    arguments = "--participants", people, "--eeg-rate", 128, "--out", out
    return cyborg("simulate", protocol, *arguments, *options, status=status)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab = tmp_path_factory.mktemp("lab")
    stimuli = {"draw": {"blocks": 2, "scenes_per_block": 40}}
    protocol = write_protocol(lab, stimuli=stimuli, simulation=PEOPLE, learning={"when": "block"})
    simulate(protocol, lab / "first")
    assert "their own for sim01, sim02" in cyborg("train", lab / "first", "--out", lab / "lab.npz")
    return lab


def with_prior(lab, when="never", prior="lab.npz", **changes):
    stimuli = {"draw": {"scenes_per_block": 24}}
    learning = {"when": when, "prior": prior}
    return write_protocol(
        lab, "p.yaml", stimuli=stimuli, simulation=PEOPLE, learning=learning, **changes
    )


def test_models_can_learn_between_blocks_only(lab):
    rows = [row for row in read_tsv(lab / "first/trials.tsv") if row["member"] == "sim01"]
    assert [row["model"] for row in rows] == [""] * 40 + ["1"] * 40


def test_a_prior_serves_returning_and_new_people_from_the_first_trial_with_no_learning(
    lab, tmp_path
):
    simulate(with_prior(lab, seed=5), tmp_path / "s", people=3)
    rows = read_tsv(tmp_path / "s/trials.tsv")
    assert {(row["status"], row["model"]) for row in rows} == {("decoded", "0")}
    for code, least in (("sim01", 0.9), ("sim03", 0.7)):
        own = [row for row in rows if row["member"] == code]
        assert (
            roc_auc_score([r["correct"] == "1" for r in own], [float(r["confidence"]) for r in own])
            > least
        )
    assert "everything matches" in cyborg("replay", tmp_path / "s")


def test_learning_goes_on_from_a_prior_and_replays(lab, tmp_path):
    simulate(with_prior(lab, "trial"), tmp_path / "s", people=1)
    assert [row["model"] for row in read_tsv(tmp_path / "s/trials.tsv")[5:8]] == ["0", "1", "2"]
    assert "everything matches" in cyborg("replay", tmp_path / "s")


def test_a_model_that_does_not_fit_is_refused_by_name(lab, tmp_path):
    rig = write_yaml(tmp_path / "rig.yaml", {"seats": [{"name": "a", "eeg": {"cap": "biosemi32"}}]})
    output = cyborg("check", with_prior(lab, decoder={"lowpass_hz": 30}), "--rig", rig, status=2)
    assert "lab.npz: it was made for other channels" in output and "lowpass_hz 40" in output
    np.savez(lab / "future.npz", **dict(np.load(lab / "lab.npz")) | {"format_version": 4})
    assert "future.npz: the model has format version 4" in cyborg(
        "check", with_prior(lab, prior="future.npz"), status=2
    )
    assert "p.yaml: this is not a model" in cyborg(
        "check", with_prior(lab, prior="p.yaml"), status=2
    )


def test_a_session_is_not_replayed_with_a_prior_that_has_seen_it_nor_learnt_from_twice(lab):
    assert "knows every answer" in cyborg(
        "replay", lab / "first", "--protocol", with_prior(lab), status=2
    )
    assert "name it once" in cyborg(
        "train", lab / "first", lab / "first", "--out", lab / "x.npz", status=2
    )


def test_conditions_change_timing_and_feedback_and_reach_every_table(tmp_path):
    stimuli = draw_set(tmp_path / "set", blocks=2, scenes_per_block=4, seed=0)
    votes = [
        f"{scene.image.name};{'Yes' if scene.present else 'No'};0,5" for scene in stimuli.scenes
    ]
    (tmp_path / "votes.csv").write_text("\n".join(["Image;Vote;Weight", *votes[1:]]))
    told = ["truth", "group", "machine", "teammates"]
    protocol = write_protocol(
        tmp_path,
        machines=[{"name": "oracle", "engine": "table", "votes": "votes.csv"}],
        feedback={"show": "group"},
        conditions=[
            {"name": "bare", "feedback": "none", "scene_ms": 100, "rating_ms": 0},
            {"name": "told", "feedback": told},
        ],
    )
    options = "--stimuli", tmp_path / "set"
    assert "votes.csv:1: 1 scenes have no row" in simulate(
        protocol, tmp_path / "s", *options, status=2
    )
    (tmp_path / "votes.csv").write_text("\n".join(["Image;Vote;Weight", *votes]))
    simulate(protocol, tmp_path / "s", *options, people=3)

    trials, decisions = (read_tsv(tmp_path / f"s/{name}.tsv") for name in ("trials", "decisions"))
    people = [row for row in trials if row["kind"] == "person"]
    assert {
        (r["condition"], round(float(r["scene_ms"])), bool(r["rating"]), r["late"]) for r in people
    } == {
        ("bare", 100, False, ""),
        ("told", 300, True, ""),
    }
    assert {(r["correct"], r["weight"]) for r in trials if r["member"] == "oracle"} == {
        ("1", "0.5")
    }
    assert {row["condition"] for row in decisions if row["rule"] == "reported"} == {"told"}

    folder = SessionFolder.open(tmp_path / "s")
    bodies = [envelope.body for envelope in read_envelopes(folder.recording(None))]
    pages = [body.told for body in bodies if isinstance(body, Page) and body.told]
    announced = [row for row in decisions if row["announced"] == "1" and row["condition"] == "told"]
    assert [(page.group, page.truth) for page in pages] == [
        (row["decision"] == "1", row["truth"] == "1") for row in announced
    ]
    others = [row["vote"] for row in people[-2:]]
    answer = "there" if pages[-1].truth else "not there"
    page = Page(step=0, page="feedback", told=pages[-1])
    tiles = feedback_screen(Wording(folder.protocol), page, "seat1", None).tiles
    assert [tile.label for tile in tiles[1:3]] == [
        f"The others: {others.count('1')} said there, {others.count('0')} said not there.",
        f"The oracle said: {answer}.",
    ]
    assert "everything matches" in cyborg("replay", tmp_path / "s")
