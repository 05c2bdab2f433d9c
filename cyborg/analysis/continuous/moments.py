"""What a person saw and did in one trial, by the names that annotations and exports give it."""

from collections.abc import Iterator
from dataclasses import dataclass

from cyborg.record.state.trial import TrialState

MAIN = {"scene": "The scene lit up.", "response": "The participant answered."}
FURTHER = {
    "fixation": "The cross appeared.",
    "blank": "The screen went blank.",
    "further_scene": "Another picture than the main scene lit up, such as a mask.",
    "question": "The question appeared. A self-paced scene holds its own.",
    "rating": "The rating scale appeared.",
    "waiting": "The participant began to wait for the others.",
    "advice": "Others' opinions appeared. They stay during the question that follows.",
    "no_advice": "A step of advice began that showed no opinion.",
    "question_2": "The second question appeared.",
    "response_2": "The participant answered again.",
    "rating_2": "The rating scale of the second answer appeared.",
    "too_slow": "The participant was told that they had missed the deadline.",
}
_SAME_S = 1e-5


@dataclass(frozen=True)
class Moment:
    name: str
    time: float
    duration_s: float = 0.0

    @property
    def is_click(self) -> bool:
        return self.name.startswith("response")


def moments(trial: TrialState, seat: str) -> Iterator[Moment]:
    if shown := trial.shown.get(seat):
        stood_ms = trial.hidden[seat].scene_ms if seat in trial.hidden else 0.0
        yield Moment("scene", shown.time, round(stood_ms / 1e3, 6))
    for name, clicks in (("response", trial.responses), ("response_2", trial.second_responses)):
        if (click := clicks.get(seat)) and click.present is not None:
            yield Moment(name, click.time)
    if seat in trial.stepped:
        yield from _steps(trial, seat)
    else:  # it was cut short before the seat could list its steps
        for stage in (stage for stage in (1, 2) if (seat, stage) in trial.advised):
            yield Moment(_advice(trial, stage), trial.advised[seat, stage].time)


def _steps(trial: TrialState, seat: str) -> Iterator[Moment]:
    stepped, shown, questions = trial.stepped[seat], trial.shown.get(seat), 0
    for step in stepped.steps:
        time, name = stepped.time + step.after_s, step.name
        questions += name == "answer"
        if name in ("scene", "answer") and shown and abs(time - shown.time) < _SAME_S:
            continue
        renamed = {
            "scene": "further_scene",
            "answer": "question_2" if questions == 2 else "question",
            "rating": "rating_2" if questions == 2 else "rating",
            "advice": _advice(trial, 2 if questions else 1),
        }
        if (name := renamed.get(name, name)) in FURTHER:
            yield Moment(name, time, round(step.ms / 1e3, 6))


def _advice(trial: TrialState, stage: int) -> str:
    return "advice" if trial.has_advice(stage) else "no_advice"
