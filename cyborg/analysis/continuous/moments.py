"""What a person saw and did in one trial, by the names that annotations and exports give it."""

from collections.abc import Iterator
from dataclasses import dataclass

from cyborg.protocol.steps.advice import AdviceStep
from cyborg.protocol.steps.listed import KINDS
from cyborg.record.state.trial import TrialState

MAIN = {"scene": "The scene lit up.", "response": "The participant answered."}
# Exported files number the events in this order. Those of newer kinds of step follow.
_FIRST_NUMBERED = (
    "fixation", "blank", "further_scene", "question", "rating", "waiting", "advice", "no_advice",
    "question_2", "response_2", "rating_2", "too_slow", "text", "feedback",
)  # fmt: skip
FURTHER = dict.fromkeys(_FIRST_NUMBERED, "") | {
    name: meaning for kind in KINDS.values() for name, meaning in kind.events.items()
}
_SAME_S = 1e-5


@dataclass(frozen=True)
class Moment:
    """Something that a person saw or did, on the session's clock."""

    name: str
    time: float
    duration_s: float = 0.0

    @property
    def is_click(self) -> bool:
        return self.name.startswith("response")


def moments(trial: TrialState, seat: str) -> Iterator[Moment]:
    """Yield the scene's onset, the answers and the further steps of one trial at one seat."""
    if shown := trial.shown.get(seat):
        stood_ms = trial.hidden[seat].scene_ms if seat in trial.hidden else 0.0
        yield Moment("scene", shown.time, round(stood_ms / 1e3, 6))
    for name, stage in zip(("response", "response_2"), trial.stages.values(), strict=True):
        if (click := stage.responses.get(seat)) and click.present is not None:
            yield Moment(name, click.time)
    if viewed := trial.feedback.get(seat):
        yield Moment(viewed.event, viewed.time, round(viewed.ms / 1e3, 6))
    if seat in trial.stepped:
        yield from _steps(trial, seat)
    else:  # it was cut short before the seat could list its steps
        for number, stage in trial.stages.items():
            if flip := stage.advised.get(seat):
                yield Moment(AdviceStep.event(number, bool(stage.opinions)), flip.time)


def _steps(trial: TrialState, seat: str) -> Iterator[Moment]:
    stepped, shown, stage, answered = trial.stepped[seat], trial.shown.get(seat), 1, False
    for step in stepped.steps:
        time, name = stepped.time + step.after_s, step.name
        if answered and name not in ("rating", "too_slow"):
            stage = 2
        answered |= name == "answer"
        if name in ("scene", "answer") and shown and abs(time - shown.time) < _SAME_S:
            continue
        if name in KINDS:
            name = KINDS[name].event(stage, bool(trial.stages[stage].opinions))
        if name in FURTHER:
            yield Moment(name, time, round(step.ms / 1e3, 6))
