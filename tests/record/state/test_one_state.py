"""Every view of a session agrees, whatever is dropped, delayed or restarted on the way."""

import io
import random
import re
from collections import defaultdict, deque
from contextlib import suppress
from types import SimpleNamespace

import pandas as pd
import pytest
from rich.console import Console
from rich.progress import Progress

import cyborg as api
from cyborg.cli.terminal.follow import print_summary
from cyborg.cli.terminal.live_view import LiveView
from cyborg.experiment.page_task import PageTask
from cyborg.experiment.wording import Wording
from cyborg.record.messages.conductor import Page
from cyborg.record.messages.room import Command, Drop
from cyborg.record.messages.seat import Shown
from cyborg.record.state.scores import scoreboard
from cyborg.record.state.session import SessionState
from cyborg.room.console.context import ConsoleContext
from cyborg.room.console.controls import Controls
from cyborg.room.console.view import View
from cyborg.room.supervisor.run import reopen, run_session
from cyborg.runtime import virtual_shell
from cyborg.runtime.operator import Operator
from cyborg.stimuli.drawn import draw_set
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from cyborg.storage.summary import summarise
from cyborg.study.new_session import virtual_session
from cyborg.study.replay.verify import Verifier
from tests.record.state.bad_network import SMALL_CAP, PowerCut, over_a_bad_network
from tests.support import write_protocol, write_yaml

SEATS, TRIALS = ("a", "b", "c"), 16


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    home = tmp_path_factory.mktemp("study")
    draw_set(home / "set", blocks=1, scenes_per_block=TRIALS, seed=0, size_px=(480, 360), faces=1)
    votes = pd.read_csv(home / "set/manifest.csv")[["image"]].assign(vote=[0, 0, 0, 1] * 4)
    votes.to_csv(home / "votes.csv", index=False)
    seats = [{"name": seat, "eeg": SMALL_CAP | {"source_id": seat}} for seat in SEATS]
    write_yaml(home / "rig.yaml", {"seats": seats})
    write_protocol(
        home,
        stimuli={"draw": None, "folder": "set"},
        machines=[{"engine": "table", "votes": "votes.csv"}],
        decoder={"fewest_trials": 4},
        fusion={"response_deadline_ms": 1500},
    )
    return home


@pytest.fixture(scope="module", params=range(6))
def day(study, request):
    """A session that was run to its end, with what its terminal printed and its console heard."""
    rng, screen, heard = random.Random(request.param), Console(file=io.StringIO()), deque()
    files = study / "protocol.yaml", study / "rig.yaml"
    folder = virtual_session(*files, None, 3, study / f"s{request.param}", request.param, None)

    def meddle(body, state):
        if isinstance(body, Shown) and body.seat == "a" and body.trial < TRIALS - 1:
            if rng.random() < 0.4:
                seat, part = rng.choice("bc"), rng.choice(("seat", "eeg"))
                operator.say(Drop(seat=seat, part=part, dropped=(seat, part) not in state.dropped))
            elif rng.random() < 0.1:
                operator.say(Command(action="abort"))
            elif rng.random() < 0.1:
                raise PowerCut

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(virtual_shell, "VirtualSession", over_a_bad_network(rng))
        while folder:
            heard.clear()
            operator = Operator(LiveView(folder, Progress(console=screen), True), meddle)
            operator.listeners.append(heard.append)
            with suppress(PowerCut):
                run_session(folder, operator)
            path, folder = folder.path, reopen(folder.path, headless=True)
    folder = SessionFolder.open(path)
    table = pd.read_csv(path / "trials.tsv", sep="\t").query("status not in ('broken', 'dropped')")
    return SimpleNamespace(
        folder=folder, record=RecordedSession(folder), screen=screen, heard=heard, table=table
    )


def test_every_view_gives_the_accuracy_and_the_pay_that_the_table_does(day):
    folder, scores = day.folder, api.open_session(day.folder.path).scores.set_index("name")
    print_summary(
        terminal := Console(file=io.StringIO(), width=200), folder, summarise(folder, day.record)
    )
    controls = Controls(ConsoleContext(folder, print, dict, list, lambda: 0.0), deque(day.heard))
    controls.catch_up()
    console = View(controls, "trials", None, "offset")
    report = re.sub("<[^>]*>", " ", (folder.path / "report.html").read_text(encoding="utf-8"))
    last_page = [each.body for each in day.record.envelopes if isinstance(each.body, Page)][-1]
    for seat, member in folder.members.items():
        code, rows = member.participant, day.table[day.table["seat"] == seat]
        accuracy = (rows["correct"] == 1).mean()
        pay = f"GBP {16 + 4 * accuracy:.2f}"
        assert f"right on {round(100 * accuracy)}% and have earned {pay}" in (
            PageTask(Wording(folder.protocol), seat, last_page).screen.text
        )
        assert re.search(rf"{code} +{accuracy:.1%} .* {pay}", terminal.file.getvalue())
        assert f"{code}: <b>{pay}</b>" in console.render("alarms")
        own_row = console.render("members").partition(code)[2].partition("</tr>")[0]
        assert f">{accuracy:.0%}<" in own_row
        missing = rows["vote"].isna().sum()
        assert re.search(rf"{code} +person +{len(rows)} +{missing} +{100 * accuracy:.1f}", report)
        assert (scores.at[code, "accuracy"], scores.at[code, "pay"]) == (accuracy, pay)


def test_every_view_shows_the_inputs_that_were_counted(day):
    controls = Controls(
        ConsoleContext(day.folder, print, dict, list, lambda: 0.0), deque(day.heard)
    )
    controls.catch_up()
    printed = " ".join(day.screen.file.getvalue().split())
    for row in day.table.query("kind == 'person'").itertuples():
        shown = controls.trials.person(row.trial, row.seat)
        assert (shown.late or shown.missed) == pd.isna(row.vote)
        if row.status == "decoded" and not pd.isna(row.vote):
            assert shown.confidence == pytest.approx(row.weight, abs=1e-6)
        # A trial that closed just before a power cut was never printed.
        if line := re.search(rf"trial {row.trial} \|.*?{row.member} (\S+) (\S+)", printed):
            assert line[1] == {1: "yes", 0: "no"}.get(row.vote, "-")
            assert line[2][0] in "(|" or float(line[2]) == pytest.approx(row.weight, abs=0.005)


def test_dropped_eeg_is_neither_decoded_nor_learnt_from_and_the_session_replays(day):
    record = day.record
    for model in record.models.values():
        assert all(record.trials[number].uses_eeg(model.seat) for number in model.trials)
    for row in day.table.query("kind == 'person' and status != 'no_response'").itertuples():
        assert (row.status == "eeg_dropped") != record.trials[row.trial].uses_eeg(row.seat)
    assert not any(trial.broken == "a seat was lost" for trial in record.trials.values())
    assert Verifier(day.folder, record).run().faults == []


@pytest.mark.parametrize("seed", range(3))
def test_the_state_is_the_same_however_senders_are_mixed_and_messages_repeated(day, seed):
    rng, state, senders = random.Random(seed), SessionState(), defaultdict(deque)
    for envelope in day.record.envelopes:
        senders[envelope.sender].extend([envelope] * rng.choice((1, 1, 2)))
    while waiting := [each for each in senders.values() if each]:
        queue = rng.choice(waiting)
        for envelope in [queue.popleft() for _ in range(min(len(queue), rng.randint(1, 40)))]:
            state.hear(envelope.body, envelope.sent)
    for part in ("trials", "models", "dropped", "gaps", "bad", "ending"):
        assert getattr(state, part) == getattr(day.record, part)
    assert scoreboard(state.closed(), SEATS) == scoreboard(day.record.closed(), SEATS)
