"""Every registered kind of step, from the protocol to a window, the methods and the exports."""

import json
import os
import pickle
import subprocess
import sys

import pandas as pd
import pytest
from PIL import Image

from cyborg import InputError, open_session
from cyborg.analysis.analyse import Options, analyse
from cyborg.analysis.continuous.events import CODES
from cyborg.exchange.bids.export import export, open_sessions
from cyborg.experiment.screens import Renderer
from cyborg.protocol.steps.listed import KINDS
from cyborg.room.supervisor.run import run_session
from cyborg.runtime.operator import Operator
from cyborg.stimuli.drawn import draw_set
from cyborg.study.new_session import virtual_session
from cyborg.study.plan import open_plan
from tests.support import write_protocol

# In a trial's order: each kind's settings, its words in the methods, and its event.
EXAMPLES = {
    "text": ({"column": "Cue", "ms": 400}, "the trial's text “Cue” for 400 ms", "text"),
    "fixation": ({"ms": 500}, "a fixation cross for 500 ms", "fixation"),
    "scene": ({"ms": 200}, "the scene for 200 ms", "scene"),
    "blank": ({"ms": [100, 300]}, "a blank screen for 100 to 300 ms", "blank"),
    "advice": ({"from": "machine", "ms": 600}, "the machine's answer for 600 ms", "advice"),
    "answer": ({}, "then the question", "question"),
    "rating": ({"ms": 900}, "had 900 ms to rate", "rating"),
    "feedback": ({}, "the right answer", "feedback"),
}
CUES = ["likely <b>", "=unlikely", "", "größer"]


def study(home, steps, cues=CUES):
    manifest = draw_set(home / "set", blocks=1, scenes_per_block=4, seed=0).manifest
    rows = pd.read_csv(manifest).assign(cue=cues)
    rows.to_csv(manifest, index=False)
    rows.assign(vote=1)[["image", "vote"]].to_csv(home / "aid.csv", index=False)
    machines = [{"name": "aid", "engine": "table", "votes": "aid.csv"}]
    feedback = {"show": ["truth"] if {"feedback": {}} in steps else []}
    return write_protocol(home, trial={"steps": steps}, machines=machines, feedback=feedback)


def simulated(home, steps, monkeypatch):
    """Return the session, and all screens that its seat showed or made ready."""
    shown, warmed = [], []
    monkeypatch.setattr(Renderer, "show", lambda _, screen, now: shown.append(screen) or now)
    monkeypatch.setattr(Renderer, "warm", lambda _, screens: warmed.extend(screens))
    folder = virtual_session(study(home, steps), None, home / "set", 1, home / "s", 0, 256)
    run_session(folder, Operator())
    return folder, shown, warmed


def test_each_kind_reaches_the_window_the_methods_the_annotations_and_bids(
    tmp_path, monkeypatch, x_display
):
    assert EXAMPLES.keys() == KINDS.keys()
    steps = [{kind: settings} for kind, (settings, *_) in EXAMPLES.items()]
    folder, shown, _ = simulated(tmp_path, steps, monkeypatch)

    cued = next(number for number, item in folder.schedule.items.items() if item.cells["Cue"])
    screens = {list(EXAMPLES)[s.place]: s for s in shown if s.trial == cued}
    screens["feedback"] = next(screen for screen in shown if screen.trial is None and screen.tiles)
    (tmp_path / "screens").write_bytes(pickle.dumps(screens))
    command = sys.executable, "-m", "tests.experiment.steps.photographed", folder.path, tmp_path
    subprocess.run(command, env=os.environ | {"DISPLAY": x_display}, check=True)
    photos = {kind: Image.open(tmp_path / f"{kind}.png") for kind in KINDS}
    assert [kind for kind, photo in photos.items() if not photo.getbbox()] == ["blank"]
    assert len({photo.tobytes() for photo in photos.values()}) == len(KINDS)

    report = analyse([folder.path], tmp_path / "out", Options(as_recorded=True))
    methods = report.say("methods.of_sessions")
    assert [words for _, words, _ in EXAMPLES.values() if words not in methods] == []

    events = [event for *_, event in EXAMPLES.values()]
    notes = open_session(folder.path).raw("sim01").annotations
    annotated = [note["description"] for note in notes if note["extras"]["trial"] == cued]
    assert [name for name in annotated if name in events] == events
    export(open_sessions([folder.path]), tmp_path / "bids", {})
    table = next(tmp_path.glob("bids/sub-sim01/*/eeg/*_events.tsv"))
    assert list(pd.read_csv(table, sep="\t").query("trial == @cued")["trial_type"]) == annotated
    levels = json.loads(table.with_suffix(".json").read_text())["trial_type"]["Levels"]
    assert set(annotated) <= levels.keys()


def test_a_new_kind_of_step_changes_no_event_s_code():
    assert [CODES[name] for name in ("scene", "fixation", "broken_too_slow")] == [1, 16, 51]


def test_text_shows_each_trial_s_own_cell_and_is_made_ready_before_the_block(tmp_path, monkeypatch):
    steps = [{"text": {"say": "Ready {now}"}}, {"text": {"column": "cue"}}, "scene", "answer"]
    folder, shown, warmed = simulated(tmp_path, steps, monkeypatch)
    seen = {(screen.trial, screen.place): screen.text for screen in shown}
    cues = open_session(folder.path).trials.query("member == 'sim01'").set_index("trial")["cue"]
    assert {number: seen[number, 1] for number in cues.index} == cues.fillna("").to_dict()
    assert sorted(cues.fillna("")) == sorted(CUES)
    assert {seen[number, 0] for number in cues.index} == {"Ready {now}"}
    assert {screen.text for screen in warmed} >= {"Ready {now}", *CUES}


@pytest.mark.parametrize(
    ("text", "cues", "cause"),
    [
        ({}, CUES, "give either say or column"),
        ({"say": "a", "column": "cue"}, CUES, "give either say or column"),
        (
            {"column": "present"},
            CUES,
            r"no further column present; add it, or name another \(cue\)",
        ),
        ({"say": "नमस्ते"}, CUES, "cannot join letters"),
        ({"column": "cue"}, ["नमस्ते"] * 4, "cannot join letters"),
        ({"column": "cue"}, ["да"] * 4, r"write look: \{font: "),
    ],
)
def test_text_that_cannot_be_shown_is_refused(tmp_path, text, cues, cause):
    protocol = study(tmp_path, [{"text": text}, "scene", "answer"], cues)
    with pytest.raises(InputError, match=cause), open_plan(protocol, None, tmp_path / "set"):
        pass
