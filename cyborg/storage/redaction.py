"""Writes a recording again without what it says of one person."""

import re
import struct
from pathlib import Path

from cyborg.messages import roles
from cyborg.messages.bodies import (
    Alarm,
    Body,
    Check,
    Decision,
    Inputs,
    Note,
    Outcome,
    Page,
    Provisional,
    Start,
    State,
)
from cyborg.messages.envelope import Envelope
from cyborg.storage import xdf_format as xdf
from cyborg.storage.disk import sync_names
from cyborg.storage.xdf_reader import holds_messages, text_of, whole_chunks
from cyborg.storage.xdf_writer import XdfWriter

ERASED = "[erased on a withdrawal]"


class Redaction:
    """`seat` is None for a person who is known here by their code alone."""

    def __init__(self, seat: str | None, code: str) -> None:
        self._seat = seat
        names = "|".join(re.escape(name) for name in (seat, code) if name)
        self.mention = re.compile(rf"(?<![^\W_])({names})(?![^\W_])", re.IGNORECASE)

    def is_theirs(self, role: str) -> bool:
        return self._seat is not None and roles.seat_of(role) == self._seat

    def envelope(self, envelope: Envelope) -> Envelope | None:
        about = (envelope.sender, getattr(envelope.body, "role", ""))
        if any(map(self.is_theirs, about)) or (
            self._seat and isinstance(envelope.body, Provisional)
        ):
            return None
        return envelope.model_copy(update={"body": self._body(envelope.body)})

    def _body(self, body: Body) -> Body:
        changes: dict[str, object] = {}
        match body:
            case Note() | Alarm() | Check() if self.mention.search(body.text):
                changes = {"text": ERASED}
            case _ if self._seat is None:
                pass
            case Page():
                # The others' counts, like a margin, would give this person's vote away.
                told = body.told and body.told.model_copy(update={"teammates": {}})
                scores = {seat: score for seat, score in body.scores.items() if seat != self._seat}
                changes = {"absent": self._less(body.absent), "scores": scores, "told": told}
            case Start():
                changes = {
                    name: self._less(getattr(body, name)) for name in ("absent", "without_eeg")
                }
            case State():
                others = (role for role in body.waiting_for if not self.is_theirs(role))
                changes = {"waiting_for": tuple(others)}
            case Decision():
                people = {
                    name: self._less(names) for name, names in body.inputs if name != "machines"
                }
                changes = {
                    "inputs": Inputs(**people, machines=body.inputs.machines),
                    "outcomes": {
                        rule: Outcome(present=outcome.present, margin=None)
                        for rule, outcome in body.outcomes.items()
                    },
                }
        return body.model_copy(update=changes)

    def _less(self, seats: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(seat for seat in seats if seat != self._seat)


def rewrite(path: Path, redaction: Redaction) -> None:
    """The file must be whole. It is replaced in one step, with checksums of its own."""
    draft = path.with_name(f"{path.name}.new")
    draft.unlink(missing_ok=True)
    writer, messages, dropped = XdfWriter.bare(draft), set(), set()
    now = 0.0
    for chunk in whole_chunks(path):
        if chunk.tag in (xdf.BOUNDARY, xdf.STREAM_FOOTER):
            continue
        if chunk.tag == xdf.STREAM_HEADER and holds_messages(chunk):
            messages.add(chunk.stream)
            name = re.search(rb"<name>(.*?)</name>", chunk.content)
            if name and redaction.is_theirs(name[1].decode()):
                dropped.add(chunk.stream)
        if chunk.tag != xdf.FILE_HEADER and chunk.stream in dropped:
            continue
        if chunk.tag != xdf.SAMPLES or chunk.stream not in messages:
            writer.copy(chunk.tag, chunk.content)
            continue
        (now,) = struct.unpack_from("<d", chunk.content, xdf.FIRST_STAMP)
        if chunk.stream == xdf.CHECKSUM_STREAM:
            writer.seal(now)
        elif kept := redaction.envelope(Envelope.model_validate_json(text_of(chunk))):
            writer.write_text(chunk.stream, kept.model_dump_json(), now)
    writer.close(now)
    draft.replace(path)
    sync_names(path.parent)
