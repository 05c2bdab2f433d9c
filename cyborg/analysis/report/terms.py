"""What the prose must know of a study in order to name its outcomes, rules and answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from cyborg.analysis.report.words import Prose
from cyborg.analysis.table.answers import TABLE, Answers
from cyborg.protocol.protocol import Protocol


@dataclass(frozen=True)
class Terms:
    machines: Sequence[str]
    answers: Sequence[str]
    twice: bool
    """Whether any trial has two answers."""
    level: str | None
    live: bool = True
    """Whether confidences were decoded as the sessions ran, and did not come with a vote table."""
    cues: Sequence[str] = ()
    """Those of the table's columns rt_ms, rating, confidence and eeg_evidence that have values."""

    @classmethod
    def of_answers(cls, answers: Answers) -> Self:
        cues = list(filter(answers.has, ("rt_ms", "rating", "confidence", "eeg_evidence")))
        twice = answers.has("switched")
        return cls(
            answers.machines,
            answers.answer_words,
            twice,
            answers.plan.level,
            answers.data != TABLE,
            cues,
        )

    @classmethod
    def of_protocol(cls, protocol: Protocol) -> Self:
        twice = any(each.timeline().stages == 2 for _, each in protocol.variants())
        machines, answers = [m.name for m in protocol.machines], [*protocol.answer_words.values()]
        return cls(machines, answers, twice, protocol.analysis.level)

    def prose(self, **more: object) -> Prose:
        return Prose(**vars(self), **more)
