"""Sessions with every kind of part, on the virtual clock, from `simulate` to `withdraw`."""

import html
import json
import shutil

import pandas as pd
import pytest

from cyborg import open_session, open_study
from cyborg.record.messages.conductor import Page
from cyborg.record.messages.seat import Stored
from cyborg.room.supervisor.run import reopen, run_session
from cyborg.runtime.operator import Operator
from cyborg.stimuli.drawn import draw_set
from cyborg.study.new_session import virtual_session
from cyborg.study.withdraw import withdraw
from tests.exchange.validator import bids_errors
from tests.support import in_process, read_tsv, write_protocol

pytestmark = pytest.mark.slow

SEVEN = [f"point {n}" for n in range(1, 8)]
VISIT = {
    "stimuli": {"draw": None, "folder": "set"},
    "blocks": {"practice_blocks": 1, "practice_trials": 2, "end_ms": 1000},
    "session": [
        {"form": "about"},
        {"rest": {"s": 2, "eyes": "closed"}},
        "instructions",
        {"blocks": {"names": [1], "condition": "unaided"}},
        {"form": "trust"},
        {"instructions": "Now with help."},
        {"practice": {"condition": "aided"}},
        {"blocks": {"names": [2], "condition": "aided"}},
        {"form": "trust"},
        {"rest": {"s": 1}},
    ],
    "forms": {
        "about": [
            {"id": "age", "text": "Age?", "number": [18, 99]},
            {"id": "hand", "text": "Hand?", "choice": ["=left", "=right"]},
        ],
        "trust": [{"id": f"q{n}", "text": "?", "scale": SEVEN, "reverse": n > 3} for n in range(6)],
    },
    "machines": [{"name": "aid", "engine": "scripted", "accuracy": 0.75}],
    "conditions": [{"name": "aided"}, {"name": "unaided", "machines": "none"}],
    "simulation": {"form_effects": {"aided": 1}},
    "analysis": {"primary": {"outcome": "form:trust", "contrast": ["aided", "unaided"]}},
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """With a session of two, and its folder as it was in the middle of the second form."""
    home, stored = tmp_path_factory.mktemp("visit"), []
    draw_set(home / "set", blocks=2, scenes_per_block=4, seed=0, size_px=(480, 360), faces=1)

    def watch(body, state):
        stored.extend([body] * (isinstance(body, Stored) and body not in stored))
        if len(stored) == 9 and not (home / "cut").exists():
            shutil.copytree(home / "s", home / "cut")

    folder = virtual_session(write_protocol(home, **VISIT), None, None, 2, home / "s", 0, 128)
    run_session(folder, Operator(watch))
    return home


def test_every_answer_is_in_its_person_s_file_and_nowhere_else(home):
    forms = open_session(home / "s").forms
    assert forms.groupby(["form", "showing"]).size().tolist() == [4, 12, 12]
    assert forms.drop_duplicates(["form", "showing"])["condition"].tolist()[1:] == [
        "unaided",
        "aided",
    ]
    files = (file for file in (home / "s").rglob("*") if file.is_file())
    holding = {file.name: file.read_bytes().count(b'"form_answer"') for file in files}
    assert {name: n for name, n in holding.items() if n} == {
        "sub-sim01.xdf": 14,
        "sub-sim02.xdf": 14,
    }
    assert "=left" not in (home / "s/report.html").read_text(encoding="utf-8")
    hands = [row["value"] for row in read_tsv(home / "s/forms.tsv") if row["item"] == "hand"]
    assert len(hands) == 2 and not any(hand.startswith("=") for hand in hands)


def test_a_practice_between_blocks_is_run_there_and_replays(home):
    session = open_session(home / "s")
    onsets = pd.concat([session.trials, session.practice]).groupby("trial")["onset_s"].min()
    assert onsets.sort_values().index.tolist() == [1, 2, 3, 4, -2, -1, 5, 6, 7, 8]
    assert "everything matches" in in_process("replay", home / "s")


def test_resume_loses_no_answer_and_asks_none_twice(home, tmp_path):
    path, pages = shutil.copytree(home / "cut", tmp_path / "s"), []
    watch = Operator(lambda body, _: pages.extend([body] * isinstance(body, Page)))
    assert run_session(reopen(path, headless=True), watch).complete
    assert sum(next(page for page in pages if page.page == "form").answered.values()) >= 5
    assert read_tsv(path / "forms.tsv") == read_tsv(home / "s/forms.tsv")
    assert sum(file.read_bytes().count(b'"form_answer"') for file in path.rglob("*.xdf")) == 28


def test_rests_are_marked_for_mne_and_in_bids_and_forms_stay_out_unless_named(home, tmp_path):
    marks = open_session(home / "s").raw("sim01").annotations
    rests = {
        mark["description"]: mark["duration"] for mark in marks if "rest" in mark["description"]
    }
    assert rests == pytest.approx({"rest_eyes_closed": 2, "rest_eyes_open": 1}, abs=0.05)
    assert "Forms stay out" in in_process("export", home / "s", "--bids", tmp_path / "a")
    assert not (tmp_path / "a/phenotype").exists()
    in_process("export", home / "s", "--bids", tmp_path / "b", "--form", "Trust")
    tables = {file.stem: len(read_tsv(file)) for file in tmp_path.glob("b/phenotype/*.tsv")}
    assert tables == {"trust": 2, "trust_showing-2": 2}
    assert json.loads((tmp_path / "b/phenotype/trust.json").read_text())["q0"]["Levels"]["7"]
    events = read_tsv(next(tmp_path.glob("b/sub-sim01/**/*_events.tsv")))
    assert {*rests} <= {row["trial_type"] for row in events}
    assert bids_errors(tmp_path / "b", tmp_path) == []


def test_withdraw_erases_one_person_s_answers_and_leaves_the_other_s(home, tmp_path):
    path = shutil.copytree(home / "s", tmp_path / "s")
    before = read_tsv(path / "forms.tsv")
    withdraw(path, "sim01")
    assert read_tsv(path / "forms.tsv") == [row for row in before if row["member"] == "sim02"]
    assert sum(file.read_bytes().count(b'"form_answer"') for file in path.rglob("*.xdf")) == 14
    assert "all that can be verified" in in_process("replay", path)


def test_a_condition_s_effect_on_a_form_comes_back_and_the_methods_tell_the_order(home, tmp_path):
    for seed in range(1, 7):
        out = tmp_path / f"s{seed}"
        folder = virtual_session(home / "protocol.yaml", None, None, 2, out, seed, 128)
        run_session(folder, Operator())
    study = open_study(sorted(tmp_path.iterdir()))
    assert len(study.form_scores) == 24
    planned = study.contrasts.iloc[0]
    assert (planned["outcome"], planned["difference"]) == ("form:trust", pytest.approx(1, abs=0.3))
    said = in_process("analyse", *sorted(tmp_path.iterdir()), "--out", tmp_path / "report")
    assert 'The score of the form "trust" was' in said
    methods = " ".join(
        html.unescape((tmp_path / "report/report.html").read_text(encoding="utf-8")).split()
    )
    assert "order: the form “about” (2 items); a rest of 2 s with eyes closed; instr" in methods
    for text in (methods, " ".join(in_process("check", home / "protocol.yaml", "--plan").split())):
        assert "a fixed order (unaided, then aided)" in text and "are deceived" in text
