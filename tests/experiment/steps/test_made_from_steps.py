"""Annotations, exports, markers, trigger codes and the operator's views of trials with steps."""

from collections import deque

import numpy as np
import pandas as pd
import pytest
import pyxdf
from rich.console import Console
from rich.progress import Progress

from cyborg import open_session
from cyborg.cli.terminal.follow import print_summary
from cyborg.cli.terminal.live_view import LiveView
from cyborg.exchange.bids.export import export, open_sessions
from cyborg.exchange.events.table import read_event_table
from cyborg.experiment.triggers import code_of
from cyborg.protocol.rig import Triggers
from cyborg.record.messages.conductor import Advice, Closed
from cyborg.record.messages.seat import Shown
from cyborg.room.console.controls import Controls
from cyborg.room.console.view import View
from cyborg.storage.recorded import RecordedSession
from cyborg.storage.summary import summarise
from tests.room.console.stage import Stage


@pytest.fixture(scope="module")
def session(advised):
    return open_session(advised.path, verify=False)


@pytest.fixture(scope="module")
def own(session):
    return session.trials.query("member == 'sim01'").set_index("trial")


@pytest.fixture(scope="module")
def record(advised):
    return RecordedSession(advised, checked=False)


def test_every_step_is_an_annotation_to_lock_epochs_to(session, own):
    notes = pd.DataFrame(
        (note["extras"]["trial"], note["description"], note["onset"])
        for note in session.raw("sim01").annotations
    ).set_index([0, 1])[2]
    again = own.query("condition == 'between' and status_2 == 'answered'")
    steps = "fixation scene question response rating advice question_2 response_2 rating_2"
    assert notes[again.index[0]][steps.split()].is_monotonic_increasing
    waited = (notes[:, "response_2"] - notes[:, "question_2"])[again.index]
    np.testing.assert_allclose(waited * 1e3, again["rt_ms_2"], atol=5)
    self_paced = own.query("condition == 'before'").index[0]
    assert set(notes[self_paced].index) - {"waiting"} == {"advice", "scene", "response"}
    epochs = session.epochs("sim01", "advice", tmin=-0.05, tmax=0.1)
    assert set(epochs.metadata["condition"]) == {"between", "before"}


def test_the_export_has_the_steps_and_reads_back_with_each_trial_once(advised, own, tmp_path):
    export(open_sessions([advised.path]), tmp_path / "bids", {})
    table = next(tmp_path.glob("bids/sub-sim01/*/eeg/*_events.tsv"))
    trials = read_event_table(table).events
    assert [(int(t.trial), t.vote, t.correct) for t in trials] == list(
        own[["vote", "correct"]].itertuples()
    )
    np.testing.assert_allclose([t.response_s * 1e3 for t in trials], own["rt_ms"], atol=1e-3)
    events = pd.read_csv(table, sep="\t")
    again = events.query("trial_type == 'response_2'")
    assert list(again["vote_2"]) == list(own["vote_2"].dropna())
    advice = events.query("trial_type == 'advice' and condition == 'between'")
    assert list(advice["advised_present_2"] + advice["advised_absent_2"]) == [4] * 8


def test_markers_and_trigger_codes_tell_the_second_answer_from_the_first(advised, own, record):
    (stream,), _ = pyxdf.load_xdf(advised.recording("seat1"), [{"name": "events"}])
    words = [word for (word,) in stream["time_series"]]
    assert words.count("advice") == 16
    assert words.count("answer_present") == own["vote"].sum()
    assert words.count("second_answer_present") == own["vote_2"].sum()
    assert words.count("second_error") == (own["correct_2"] == 0).sum()
    clicks = (click for t in record.trials.values() for click in t.second.responses.values())
    codes = {(click.present, code_of(click, Triggers(port="COM3"))) for click in clicks}
    assert codes == {(True, 10), (False, 12)}


def test_the_terminal_shows_second_answers_in_the_protocol_s_words(advised, session, record):
    console = Console(record=True, width=200)
    view = LiveView(advised, Progress(console=console), every_trial=True)
    row = session.trials.query("switched == 1").iloc[0]
    number, own = int(row["trial"]), session.trials.query("member == @row.member")
    view(Closed(trial=number, present=None), record)
    print_summary(console, advised, summarise(advised, record))
    text = console.export_text()
    assert (
        f"then {'same' if row['vote_2'] else 'different'}"
        in text.split(row["member"])[1].split("|")[0]
    )
    assert f"{row['member']} {own['switched'].sum():.0f} of {own['switched'].count()}" in text


def test_the_console_says_who_is_asked_and_what_the_trial_waits_for(advised, own):
    stage, heard = Stage(advised), deque()
    stage.console.close()
    stage.console.hear, controls = heard.append, Controls(stage.context, heard)

    def look():
        controls.catch_up()
        return View(controls, "trials", None, "offset")

    number = own.query("condition == 'joint' and status_2 == 'answered'").index[0]
    stage.start()
    stage.play_until(Shown, trial=number)
    assert look().awaited == "Waiting for seat1, seat2, seat3 to answer"
    stage.play_until(Advice, trial=number)
    members = look().render("members")
    assert look().awaited == "Waiting for seat1 to answer again"
    assert [members.count(text) for text in ("asked for all", "left out", "so far")] == [1, 1, 1]
    assert ">same<" in members and ">present<" not in members
    stage.play_until(Closed, trial=number)
    assert look().controls.trials.group(number).vote == own["vote_2"][number]
    stage.state("waiting", "amplifier-seat2")
    assert look().activity == "Waiting for seat2's EEG"
