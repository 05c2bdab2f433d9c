"""What the methods text says of some sessions' procedure. Its words are in methods.txt."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cyborg.analysis.report.words import Prose
from cyborg.analysis.table.answers import Answers
from cyborg.analysis.table.sessions import Session
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.experiment.bindings import answer_keys
from cyborg.experiment.script import PageStep, write_script
from cyborg.protocol.rig import Seat
from cyborg.protocol.schedule import Block, Item, single_target
from cyborg.protocol.timeline import Timeline
from cyborg.storage.eeg import recorded_montages

_ASPECTS = ("display", "limit", "rating", "second", "machines_of", "rule", "feedback", "texts")


@dataclass(frozen=True)
class Procedure:
    """The earliest session's protocol and schedule speak for all."""

    sessions: Sequence[Session]
    answers: Answers

    @cached_property
    def plans(self) -> list[list[Block]]:
        """Each session's blocks beyond practice."""
        return [
            [b for b in session.folder.schedule.blocks if not b.practice]
            for session in self.sessions
        ]

    @cached_property
    def items(self) -> list[Item]:
        return [item for block in self.plans[0] for item in block.trials.values()]

    @property
    def planned_trials(self) -> list[int]:
        return [sum(len(block.trials) for block in plan) for plan in self.plans]

    @property
    def showings(self) -> list[int]:
        """How often a session shows each stimulus."""
        shown = Counter((item.key, item.target) for item in self.items)
        return list(shown.values())

    @property
    def block_targets(self) -> list[str | None]:
        return [single_target(block.trials.values()) for block in self.plans[0]]

    @property
    def carried_over(self) -> bool:
        """Whether any decoder started from its person's last visit."""
        folders = (session.folder for session in self.sessions)
        return any(f.earlier_model_file(seat).exists() for f in folders for seat in f.members)

    @property
    def practice_feedback(self) -> str:
        """One of "none", "some" and "truth"."""
        folder = self.sessions[0].folder
        script = write_script(folder.protocol, folder.schedule)
        pages = [
            s for s in script if isinstance(s, PageStep) and s.page == "feedback" and s.trial < 0
        ]
        truth = "truth" in folder.protocol.under(folder.schedule.condition).shown_as_feedback
        return (
            "truth" if any(truth or p.tells_truth for p in pages) else "some" if pages else "none"
        )

    @cached_property
    def seats(self) -> list[Seat]:
        folders = (session.folder for session in self.sessions)
        return [
            seat for folder in folders for seat in folder.rig.seats if seat.name in folder.members
        ]

    @cached_property
    def caps(self) -> list[Montage]:
        return [
            cap for session in self.sessions for cap in recorded_montages(session.folder).values()
        ]

    @property
    def keys(self) -> list[tuple[str, str]]:
        protocol = self.sessions[0].folder.protocol
        return list(dict.fromkeys(answer_keys(protocol, seat.keys) for seat in self.seats))

    @property
    def refresh_hz(self) -> list[int]:
        said = (envelope.body for session in self.sessions for envelope in session.record.envelopes)
        return sorted({round(hz) for body in said if (hz := getattr(body, "refresh_hz", None))})

    def stood_ms(self, condition: str) -> float:
        """Return for how long the scene was really on the screens, as a median."""
        rows = (session.rows[session.rows["condition"] == condition] for session in self.sessions)
        times = np.concatenate([row["scene_ms"].dropna() for row in rows])
        return float(np.median(times)) if len(times) else np.nan

    def trial(self, say: Prose) -> Iterator[tuple[str | None, list[str]]]:
        """Yield the sentences that all conditions share, under None, then each one's own."""
        base, run = self.sessions[0].folder.protocol, set(self.answers.rows["condition"])
        found = {}
        for name in (name for name in ("", *(c.name for c in base.conditions)) if name in run):
            protocol = base.under(name or None)
            given: tuple[str, object, Timeline] = name, protocol, protocol.timeline()
            found[name] = [say(f"methods.{aspect}", *given) for aspect in _ASPECTS]
        shared = [len(set(texts)) == 1 for texts in zip(*found.values(), strict=True)]
        for texts in [*found.values()][:1]:
            yield None, [text for text, same in zip(texts, shared, strict=True) if same and text]
        for name, texts in found.items() if not all(shared) else ():
            yield (
                name,
                [text for text, same in zip(texts, shared, strict=True) if text and not same],
            )
