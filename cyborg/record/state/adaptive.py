"""What follows from a person's own trials: their decoded feedback, and a staircase's level."""

import random

from cyborg.odds import logit, sigmoid
from cyborg.protocol.protocol import Protocol
from cyborg.record.messages.base import is_practice
from cyborg.record.messages.results import Confidence
from cyborg.record.state.session import SessionState
from cyborg.record.state.trial import ClosedTrial

_SHAM_FROM_TRIALS = 30


def eeg_confidence(said: Confidence | None, evidence: float | None = None) -> float | None:
    """Return the base rate plus the EEG's evidence, or plus another, to a whole percent.

    The response time stays out: a person knows it already, and could steer the value by it.
    """
    if said is None or said.status != "decoded" or said.eeg_evidence is None:
        return None
    base = logit(said.weight) - said.eeg_evidence - (said.rt_evidence or 0)
    return round(float(sigmoid(base + (said.eeg_evidence if evidence is None else evidence))), 2)


def sham_confidence(state: SessionState, trial: ClosedTrial, seat: str, seed: int) -> float | None:
    """Return a value like the real one, with the evidence of a recent trial of the same answer."""
    vote, alike = trial.counted.vote(seat), list[float]()
    for number in reversed(state.trials):
        earlier = state.closed_trial(number) if number != trial.number else None
        said = earlier and earlier.counted.confidences.get(seat)
        if (
            earlier
            and said
            and said.eeg_evidence is not None
            and earlier.counted.vote(seat) == vote
        ):
            alike.append(said.eeg_evidence)
        if len(alike) == _SHAM_FROM_TRIALS:
            break
    evidence = random.Random(f"{seed} sham {seat} {trial.number}").choice(alike or [0.0])
    return eeg_confidence(trial.counted.confidences.get(seat), evidence)


def staircase_height(state: SessionState, protocol: Protocol, coming: int, step: int) -> float:
    """Return where the staircase stands for a trial that begins at a step. Practice is easiest.

    Only first answers in closed, scored trials move it, and only in a condition whose scene has
    `level: staircase`.
    """
    if is_practice(coming):
        return 1.0
    names = (None, *(condition.name for condition in protocol.conditions))
    moving = [name for name in names if protocol.under(name).timeline().moves_staircase]
    return protocol.staircase.height(
        click.present == trial.truth
        for number, trial in sorted(state.trials.items())
        if trial.closed and not is_practice(number) and trial.start
        if trial.start.step < step and trial.start.condition in moving
        for click in trial.counted().responses.values()
    )
