"""What each page between trials shows, given all that has happened so far."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from cyborg.experiment.advice import machine_opinion
from cyborg.experiment.script import PageStep
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.schedule import Block, single_target
from cyborg.record.messages.conductor import Opinion, TrialFeedback
from cyborg.record.state.adaptive import eeg_confidence, sham_confidence
from cyborg.record.state.scores import scoreboard
from cyborg.record.state.session import SessionState
from cyborg.record.state.trial import ClosedTrial


def page_content(
    step: PageStep, protocol: Protocol, seats: Sequence[str], state: SessionState
) -> dict[str, Any]:
    """Return the fields of the page's message."""
    if step.page == "end":
        return {"scores": _scores(state.closed(practice=False), seats)}
    if step.page == "instructions":
        return {"known": step.known, "part": step.part}
    if step.part is not None:
        forms = {seat: state.forms.get((seat, step.part)) for seat in seats}
        return {"part": step.part, "answered": {s: max(f) + 1 for s, f in forms.items() if f}}
    if step.block is None:
        return {"block_number": step.block_number, "block_count": step.block_count}
    if step.page == "feedback":
        trial = state.closed_trial(step.trial)
        assert trial is not None
        told = _feedback(protocol.under(step.block.condition), state, trial, seats)
        return {"told": told.model_copy(update={"truth": trial.truth} if step.tells_truth else {})}
    if step.page == "score":
        return {"scores": block_scores(step.block, seats, state)}
    items = list(step.block.trials.values())
    return {
        "block_number": step.block_number,
        "block_count": step.block_count,
        "trials": len(items),
        "practice": step.block.practice,
        "further_try": step.block.spare,
        "target": single_target(items) or None,
        "scenes": tuple(sorted({key for item in items for key in item.pictures})),
        "cells": tuple(map(dict, sorted({tuple(i.cells.items()) for i in items if i.cells}))),
    }


def block_scores(block: Block, seats: Sequence[str], state: SessionState) -> dict[str, float]:
    """Return the share of right answers of each seat that has a scored trial in the block."""
    return _scores(filter(None, map(state.closed_trial, block.trials)), seats)


def _scores(trials: Iterable[ClosedTrial], seats: Sequence[str]) -> dict[str, float]:
    people = scoreboard(list(trials), seats).people
    return {seat: each.accuracy for seat, each in people.items() if each.accuracy is not None}


def _feedback(
    protocol: Protocol, state: SessionState, trial: ClosedTrial, seats: Sequence[str]
) -> TrialFeedback:
    """Return what participants are told after a trial. Only counted votes are told."""
    show, counted = protocol.shown_as_feedback, trial.counted
    machines = {machine.name: counted.machine_vote(machine.name) for machine in protocol.machines}
    voters = counted.responses.keys() | trial.state.counted(2).responses.keys()
    others = {seat: [trial.last_vote(s) for s in voters if s != seat] for seat in seats}
    teammates = {seat: (said.count(True), said.count(False)) for seat, said in others.items()}

    def decoded(seat: str) -> float | None:
        if protocol.feedback.decoded == "sham":
            return sham_confidence(state, trial, seat, protocol.seed)
        return eeg_confidence(counted.confidences.get(seat))

    return TrialFeedback(
        opinions=tuple(_opinions(protocol, trial)) if "ratings" in show else (),
        decoded={seat: decoded(seat) for seat in seats} if "decoded" in show else {},
        duration_ms=protocol.feedback.duration_ms,
        trial=trial.number,
        truth=trial.truth if "truth" in show else None,
        group=trial.group_vote if "group" in show else None,
        machines=machines if "machine" in show else {},
        teammates=teammates if "teammates" in show else {},
    )


def _opinions(protocol: Protocol, trial: ClosedTrial) -> Iterator[Opinion]:
    """Yield each person's last answer with its rating, and those of the machines that are shown."""
    first, second = trial.counted, trial.state.counted(2)
    for seat in {**first.responses, **second.responses}:
        again = trial.state.second.ratings.get(seat)
        rating = again.percent if again else None
        if rating is None and trial.last_vote(seat) == first.vote(seat):
            rating = first.rating(seat)
        yield Opinion(source="person", name=seat, present=trial.last_vote(seat), rating=rating)
    for machine in protocol.machines if "machine" in protocol.shown_as_feedback else ():
        yield machine_opinion(protocol, machine, first.machines.get(machine.name), sure=True)
