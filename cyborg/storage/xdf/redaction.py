"""Writes a recording again without what it says of one person."""

import re
import struct
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from cyborg.record.messages import roles
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Advice, Page, Start, State
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.results import Decided, Inputs, Outcome, Provisional
from cyborg.record.messages.room import Alarm, Check, Note
from cyborg.record.state.trial import JOINT
from cyborg.storage.xdf import format as xdf
from cyborg.storage.xdf.reader import RawChunk, holds_messages, text_of, whole_chunks
from cyborg.storage.xdf.writer import XdfWriter
from cyborg.util.files.drafts import draft_of

ERASED = "[erased on a withdrawal]"
_COMMONPLACE = re.compile(r"[1-9]\d{0,2}|[A-Za-z]")


def _any_of(names: Sequence[str]) -> re.Pattern[str]:
    either = "|".join(map(re.escape, names)) or "(?!)"
    return re.compile(rf"(?<![^\W_])({either})(?![^\W_])", re.IGNORECASE)


class Redaction:
    """`seat` is None for a person who is known here by their code alone.

    A name such as 2 or A may mean anything in people's words, so it counts there only if `always`.
    With the `last` member every message goes, since the decisions of one person are their answers.
    """

    def __init__(
        self, seat: str | None, code: str, always: bool = False, last: bool = False
    ) -> None:
        self._last = last
        self._seat, names = seat, [name for name in (seat, code) if name]
        telling = [name for name in names if always or not _COMMONPLACE.fullmatch(name)]
        self.mention, self.possible_mention = _any_of(telling), _any_of(names)
        self.own_mention = _any_of([*telling, seat] if seat else telling)
        """In cyborg's own words, which name seats and never codes."""

    def is_theirs(self, role: str) -> bool:
        return self._seat is not None and roles.seat_of(role) == self._seat

    def envelope(self, envelope: Envelope) -> Envelope | None:
        about = (envelope.sender, getattr(envelope.body, "role", ""))
        provisional = self._seat and isinstance(envelope.body, Provisional)
        if self._last or provisional or any(map(self.is_theirs, about)):
            return None
        return envelope.model_copy(update={"body": self._body(envelope.body)})

    def _body(self, body: Body) -> Body:
        changes: dict[str, object] = {}
        match body:
            case Note() if self.mention.search(body.text):
                changes = {"text": ERASED}
            case Alarm() | Check() if self.own_mention.search(body.text):
                changes = {"text": ERASED}
            case _ if self._seat is None:
                pass
            case Page():
                # The others' counts would give their vote away, and the group's may be theirs.
                changes = {"absent": self._less(body.absent), "voters": self._less(body.voters)}
                changes |= {n: self._by_others(getattr(body, n)) for n in ("scores", "answered")}
                if told := body.told:
                    opinions = (
                        o for o in told.opinions if (o.source, o.name) != ("person", self._seat)
                    )
                    left: dict[str, object] = {
                        "teammates": {},
                        "group": None,
                        "opinions": tuple(opinions),
                    }
                    changes["told"] = told.model_copy(
                        update={**left, "decoded": self._by_others(told.decoded)}
                    )
            case Start():
                changes = {
                    name: self._less(getattr(body, name)) for name in ("absent", "without_eeg")
                }
            case State():
                others = (role for role in body.waiting_for if not self.is_theirs(role))
                changes = {"waiting_for": tuple(others)}
            case Advice():
                opinions = (
                    opinion.model_copy(update={"confidence": None})
                    if opinion.source == "group"
                    else opinion
                    for opinion in body.opinions
                    if (opinion.source, opinion.name) != ("person", self._seat)
                )
                changes = {"opinions": tuple(opinions), "asked": self._less(body.asked)}
            case Decided():
                changes = self._decision(body)
        return body.model_copy(update=changes)

    def _decision(self, decision: Decided) -> dict[str, object]:
        """An answer that they gave for the group is theirs, and a rule takes its place."""
        inputs = decision.inputs
        outcomes = {
            rule: Outcome(present=outcome.present, margin=None)
            for rule, outcome in decision.outcomes.items()
            if rule != JOINT or self._seat not in inputs.votes
        }
        people = {name: self._less(names) for name, names in inputs if name != "machines"}
        return {
            "inputs": Inputs(**people, machines=inputs.machines),
            "outcomes": outcomes,
            "rule": decision.rule if decision.rule in outcomes else next(iter(outcomes)),
        }

    def _by_others(self, by_seat: Mapping[str, object]) -> dict[str, object]:
        return {seat: value for seat, value in by_seat.items() if seat != self._seat}

    def _less(self, seats: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(seat for seat in seats if seat != self._seat)


def rewrite(path: Path, redaction: Redaction) -> None:
    """Replace a file in one step, with checksums of its own.

    Of a damaged one, whatever cannot be read is left out, since it may speak of the person.
    """
    with draft_of(path) as draft:
        writer, now = XdfWriter.bare(draft), 0.0
        messages: set[int] = set()
        kept: set[int] = set()
        for chunk in whole_chunks(path):
            if chunk.tag == xdf.STREAM_HEADER and not _is_their_stream(chunk, redaction):
                kept.add(chunk.stream)
                messages |= {chunk.stream} if holds_messages(chunk) else set()
            wanted = chunk.stream in kept and chunk.tag not in (xdf.BOUNDARY, xdf.STREAM_FOOTER)
            if not (wanted or chunk.tag == xdf.FILE_HEADER):
                continue
            if chunk.tag != xdf.SAMPLES or chunk.stream not in messages:
                if b'"sender":"' not in chunk.content:  # a message whose stream's header is damaged
                    writer.copy(chunk.tag, chunk.content)
                continue
            with suppress(ValidationError, struct.error):
                (now,) = struct.unpack_from("<d", chunk.content, xdf.FIRST_STAMP)
                if chunk.stream == xdf.CHECKSUM_STREAM:
                    writer.seal(now)
                elif left := redaction.envelope(Envelope.model_validate_json(text_of(chunk))):
                    writer.write_text(chunk.stream, left.model_dump_json(), now)
        writer.close(now)


def _is_their_stream(header: RawChunk, redaction: Redaction) -> bool:
    name = re.search(rb"<name>(.*?)</name>", header.content)
    return bool(name and holds_messages(header) and redaction.is_theirs(name[1].decode("latin-1")))
