"""Whole sessions with advice, over a network that delays, with drops, aborts and power cuts."""

import random
from collections import defaultdict
from contextlib import suppress
from types import SimpleNamespace

import pandas as pd
import pytest

from cyborg.experiment.display import Display
from cyborg.record.messages.conductor import Advice, Closed, Start
from cyborg.record.messages.room import Command, Drop
from cyborg.record.messages.seat import Advised, Response
from cyborg.room.supervisor.run import reopen, run_session
from cyborg.runtime import virtual_shell
from cyborg.runtime.operator import Operator
from cyborg.stimuli.drawn import draw_set
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from cyborg.study.new_session import virtual_session
from cyborg.study.replay.verify import Verifier
from tests.record.state.bad_network import SMALL_CAP, PowerCut, over_a_bad_network
from tests.support import write_protocol, write_yaml

pytestmark = pytest.mark.slow
SEATS = ("a", "b", "c")
ALL = {"from": ["teammates", "machine", "group"], "with": ["rating", "decoded"], "ms": 200}
JITTERED = {"fixation": {"ms": [100, 400]}}
STEPS = {
    "all": [JITTERED, "scene", "answer", "rating", {"advice": ALL}, "answer", "rating"],
    "first": [{"advice": {"from": "machine", "ms": 200}}, {"scene": {"until": "answer"}}, "answer"],
    "joint": [
        *("scene", "answer", {"advice": {"ms": 200}}),
        {"answer": {"only_if": "disagree", "by": "one"}},
    ],
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    home = tmp_path_factory.mktemp("advice")
    draw_set(home / "set", blocks=3, scenes_per_block=8, seed=0, size_px=(480, 360), faces=1)
    votes = pd.read_csv(home / "set/manifest.csv")[["image"]]
    votes.assign(vote=(votes.index % 3 == 0) * 1).to_csv(home / "votes.csv", index=False)
    seats = [{"name": seat, "eeg": SMALL_CAP | {"source_id": seat}} for seat in SEATS]
    write_yaml(home / "rig.yaml", {"seats": seats})
    write_protocol(
        home,
        stimuli={"draw": None, "folder": "set"},
        machines=[{"engine": "table", "votes": "votes.csv"}],
        decoder={"fewest_trials": 4, "lock": "both"},
        conditions=[{"name": name, "steps": steps} for name, steps in STEPS.items()],
        simulation={"response_ms": 600},
        fusion={"response_deadline_ms": 800},
    )
    return home


@pytest.fixture(scope="module", params=range(3))
def day(study, request):
    """A session that was run to its end, with all that each seat received and showed."""
    rng, received, screens = random.Random(request.param), defaultdict(list), defaultdict(list)
    files = study / "protocol.yaml", study / "rig.yaml"
    folder = virtual_session(*files, None, 3, study / f"s{request.param}", request.param, None)
    flip = Display._flip

    def receive(display, envelope, now):
        received[display._seat].append((now, envelope))
        return display.handle(envelope.body, now)

    def watched_flip(display, now):
        screens[display._seat].append((now, display._wanted))
        return flip(display, now)

    def meddle(body, state):
        if isinstance(body, Advised) and body.seat == "a" and body.trial < 22:
            if rng.random() < 0.15:
                operator.say(Drop(seat="c", part="seat", dropped=not state.goes_without("c")))
            elif rng.random() < 0.08:
                operator.say(Command(action="abort"))
            elif rng.random() < 0.08:
                raise PowerCut

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(virtual_shell, "VirtualSession", over_a_bad_network(rng))
        patch.setattr(Display, "receive", receive)
        patch.setattr(Display, "_flip", watched_flip)
        patch.setattr("cyborg.study.conclude.write_report", lambda *_: None)
        while folder:
            operator = Operator(meddle)
            with suppress(PowerCut):
                run_session(folder, operator)
            path, folder = folder.path, reopen(folder.path, headless=True)
    folder = SessionFolder.open(path)
    record = RecordedSession(folder)
    assert len(record.closed()) >= 16
    return SimpleNamespace(folder=folder, record=record, received=received, screens=screens)


def test_no_seat_gets_an_opinion_before_its_own_answer_nor_the_truth_before_the_last(day):
    checked = set()
    for seat, received in day.received.items():
        assert {envelope.sender for _, envelope in received} == {"conductor", "operator"}
        for now, body in ((now, envelope.body) for now, envelope in received):
            trial = day.record.trial(getattr(body, "trial", None))
            if isinstance(body, Closed):
                assert now > trial.sent[type(trial.final), None]
            elif isinstance(body, Advice) and body.stage == 1:
                assert {each.source for each in body.opinions} == {"machine"}
            elif isinstance(body, Advice) and trial.closed and trial.took_part(seat):
                click = trial.first.responses[seat]
                assert now > trial.sent[Response, seat]
                assert now >= click.time + 0.5 * (click.present is not None)  # its epoch's end
            checked.add(type(body))
    assert checked >= {Start, Advice, Closed}


def test_what_is_recorded_as_shown_is_what_was_shown_and_was_counted(day):
    for trial in day.record.closed():
        (advice,) = (stage.advice for stage in trial.state.stages.values() if stage.advice)
        for seat in filter(trial.state.took_part, SEATS):
            shown = (
                s for s in day.screens[seat] if (s[1].trial, s[1].kind) == (trial.number, "advice")
            )
            time, screen = next(shown)
            assert trial.state.stages[advice.stage].advised[seat].time == pytest.approx(time)
            own_first = sorted(advice.opinions, key=lambda each: each.name != seat)
            for tile, opinion in zip(screen.tiles, own_first, strict=True):
                percent = opinion.confidence and round(100 * opinion.confidence)
                told = opinion.source, opinion.present, opinion.rating, percent
                assert (tile.source, tile.present, tile.rating, tile.confidence) == told
        for opinion in (each for each in advice.opinions if each.source == "person"):
            assert opinion.present == trial.counted.vote(opinion.name)
            rated = trial.state.start.condition == "all"
            assert opinion.rating == (trial.counted.rating(opinion.name) if rated else None)


def test_on_disagreement_one_member_in_turn_answers_for_all(day):
    turns = []
    for trial in (t for t in day.record.closed() if t.state.start.condition == "joint"):
        state, asked = trial.state, trial.state.second.asked
        votes = {trial.counted.vote(seat) for seat in SEATS if state.took_part(seat)}
        assert len(asked) == (votes not in ({True}, {False}))
        assert set(state.second.responses) == set(asked)
        said = state.counted(2).vote(asked[0]) if asked else votes.pop()
        assert trial.group_vote == said and (said is None or trial.final.rule == "joint")
        turns += asked
    assert turns and abs(turns.count("a") - turns.count("b")) <= 2


def test_a_jittered_step_is_the_same_for_all_seats_and_differs_between_trials(day):
    lengths = [
        {round(each.steps[0].ms) for each in trial.state.stepped.values()}
        for trial in day.record.closed()
        if trial.state.start.condition == "all"
    ]
    assert all(len(each) == 1 and 100 <= min(each) <= 400 for each in lengths)
    assert len(set.union(*lengths)) > 2


def test_it_replays(day):
    verdict = Verifier(day.folder, day.record).run()
    assert verdict.faults == [] and verdict.decisions > 6 * 1.3 * len(day.record.closed())
