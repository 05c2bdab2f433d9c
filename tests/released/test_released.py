"""What labs stored with a released main opens whole, and can be worked on.

A small session of each release is kept beside this file. The others, some made in real mode from
real EEG, are in ../shared/data/released.
"""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cyborg as api
from cyborg.protocol import facts
from cyborg.protocol.loading import load
from cyborg.protocol.rig import Rig
from cyborg.protocol.steps.scene import SceneStep
from cyborg.runtime.fingerprint import software
from cyborg.storage.engine_versions import engines_of
from cyborg.storage.folder import SessionFolder
from cyborg.storage.models import load_prior
from cyborg.study.admission import facts_of
from cyborg.study.plan import open_plan
from cyborg.study.register import Register
from tests.support import cyborg

pytestmark = pytest.mark.slow

FIRST, SECOND = "e32fd37", "86be8b4"


def of_each(*paths):
    return [f"{release}/{path}" for release in (FIRST, SECOND) for path in paths]


SMALL = [f"{FIRST}/small/session", f"{SECOND}/small/sessions/session"]
SESSIONS = [*SMALL, *of_each("real/s", "study/sessions/complete", "study/sessions/aborted")]


@pytest.fixture
def stored(request, tmp_path):
    """Unpack the archive that holds a path, and return that path."""

    def unpack(path):
        release, path = path.split("/", 1)
        if path.startswith("small"):
            shutil.unpack_archive(Path(__file__).with_name(f"{release}.zip"), tmp_path / "small")
        else:
            archive = request.getfixturevalue("shared_data") / "released" / f"{release}.tar.gz"
            shutil.unpack_archive(archive, tmp_path, filter="data")
        return tmp_path / path

    return unpack


def table(path):
    return pd.read_csv(path, sep="\t")


def assert_same(now, then):
    """Every stored column, with every value; further columns may have come since."""
    assert len(now) == len(then)
    for column in then if len(then) else ():
        values = now[column].replace("", np.nan).reset_index(drop=True)
        stored = then[column].reset_index(drop=True)
        if pd.api.types.is_numeric_dtype(stored):
            np.testing.assert_allclose(values.astype(float), stored, atol=1e-6, err_msg=column)
        else:
            assert list(values.fillna("")) == list(stored.fillna("")), column


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("path", SESSIONS)
def test_it_opens_with_every_value_that_it_had_and_replays_untouched(stored, path):
    before = contents(folder := stored(path))
    session = api.open_session(folder)
    advice = ["advice"] if (folder / "advice.tsv").exists() else []
    for name in ("trials", "practice", "decisions", *advice):
        assert_same(getattr(session, name), table(folder / f"{name}.tsv"))
    for code in session.trials.query("status == 'decoded'")["member"].unique():
        assert len(session.epochs(code)) >= len(session.decoder_epochs(code)) > 0
    assert "matches" in cyborg("replay", folder)
    assert contents(folder) == before


@pytest.mark.parametrize("path", [*SMALL, *of_each("real/s", "study/sessions")])
def test_it_is_analysed(stored, tmp_path, path):
    cyborg("analyse", stored(path), "--out", tmp_path / "results")
    groups = pd.read_csv(tmp_path / "results" / "groups.csv")
    assert {"majority", "bayes"} <= set(groups["rule"])


def test_a_changed_decoder_is_taken_as_recorded_and_all_else_is_still_verified(stored):
    folder = stored(SMALL[0])
    output = " ".join(cyborg("replay", folder).split())
    assert "decoder default has changed from version 1 to" in output
    (folder / "decisions.tsv").write_text("trial\n")
    assert "differs from the recordings" in cyborg("replay", folder, status=1)


def test_dead_eeg_that_was_decoded_live_is_named_and_left_out_offline(stored, tmp_path):
    session = api.open_session(folder := stored(SMALL[0]))
    cyborg("analyse", folder, "--out", tmp_path / "results")
    report = (tmp_path / "results/report.html").read_text(encoding="utf-8")
    assert "that its decoder took for real" in report and "decoder default" in report
    assert not {9, 10, 11} & set(session.decoder_epochs(session.participants[0]).metadata["trial"])


@pytest.mark.parametrize(
    "path", [SMALL[0], *of_each("real/s"), f"{SECOND}/study/sessions/complete"]
)
def test_it_is_exported_with_its_answers(stored, tmp_path, path):
    folder = stored(path)
    cyborg("export", folder, "--bids", tmp_path / "bids", "--mains-hz", 50)
    people = table(folder / "trials.tsv").query("kind == 'person' and status != 'broken'")
    for code, rows in people.groupby("member"):
        (file,) = (tmp_path / "bids" / f"sub-{code}").rglob("*_events.tsv")
        clicks = table(file).query("trial_type == 'response'")
        assert list(clicks["trial"]) == list(rows["trial"])
        np.testing.assert_allclose(clicks["weight"], rows["weight"], atol=1e-4)


@pytest.mark.parametrize(
    ("path", "trials"),
    [(SMALL[0], 20), *((path, 16) for path in of_each("study/sessions/aborted"))],
)
def test_an_aborted_one_resumes_and_keeps_what_it_had(stored, path, trials):
    then = table((folder := stored(path)) / "trials.tsv")
    assert "Session complete" in cyborg("resume", folder, "--headless")
    assert SessionFolder.open(folder).protocol.rating.as_published == path.startswith(FIRST)
    now = table(folder / "trials.tsv")
    assert_same(now[: len(then)], then)
    assert sorted(set(now["trial"])) == list(range(1, trials + 1))
    assert now[len(then) :].query("seat == 'seat1'")["status"].eq("decoded").all()
    assert "matches" in cyborg("replay", folder)


@pytest.mark.parametrize("path", of_each("small", "study"))
def test_its_model_starts_a_new_session(stored, path):
    home = stored(path)
    assert load_prior(home / "lab.npz").crowd is not None
    protocol = home / "next.yaml"
    protocol.write_text((home / "protocol.yaml").read_text() + "learning: {prior: lab.npz}\n")
    options = "--rig", home / "rig.yaml", "--participants", 2, "--seed", 1
    cyborg("simulate", protocol, *options, "--out", home / "next")
    first = table(home / "next" / "trials.tsv").iloc[0]
    assert (first["status"], first["model"]) == ("decoded", 0)


@pytest.mark.parametrize("path", [f"{SECOND}/small", f"{SECOND}/study"])
def test_a_study_under_way_keeps_its_fingerprint_its_order_and_its_register(stored, path):
    home = stored(path)
    fingerprint = re.search("Fingerprint.*", (home / "plan.txt").read_text())[0]
    assert fingerprint in cyborg("check", home / "protocol.yaml", "--plan")
    first = SessionFolder.open(sorted(home.glob("sessions/*/"))[-1])
    with open_plan(home / "protocol.yaml", load(Rig, home / "rig.yaml")) as plan:
        register = Register.beside(home / "protocol.yaml", plan.protocol.name, "simulated")
        assert register.differences(facts_of(plan), engines_of(plan.protocol), software()) == []
        assert plan.schedule(first.info.order_row).blocks == first.schedule.blocks
    assert register.visits("p01") and register.next_row() == len(list(home.glob("sessions/*/")))


def test_a_study_under_way_is_only_warned_of_a_plan_that_a_new_one_is_refused_for(stored):
    protocol = stored(f"{SECOND}/small") / "protocol.yaml"
    assert "Warning:" in cyborg("check", protocol)
    shutil.rmtree(protocol.with_name("sessions"))
    assert "bayes hardly heeds" in cyborg("check", protocol, status=2)


def test_a_rule_s_stand_in_for_a_missed_joint_answer_is_no_longer_scored(stored):
    folder = stored(SMALL[1])
    missed = table(folder / "trials.tsv").query(
        "condition == 'joint' and status_2 == 'no_response'"
    )
    given = table(folder / "decisions.tsv").query("rule == 'joint' and trial not in @missed.trial")
    joint = api.open_session(folder).scores.set_index("name").loc["joint"]
    assert joint["no_vote"] == len(missed) > 0
    assert joint["accuracy"] == pytest.approx(given["correct"].sum() / 8)


def test_a_setting_that_a_release_adds_is_a_fact_only_once_it_is_used():
    class LaterScene(SceneStep):
        blur_deg: float = 0

    def facts_of_step(step):
        return json.dumps(facts.stated(step, "scene"))

    assert facts_of_step(LaterScene(ms=85)) == facts_of_step(SceneStep(ms=85))
    assert "blur_deg" in facts_of_step(LaterScene(ms=85, blur_deg=1))
