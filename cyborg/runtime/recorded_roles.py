"""Stand-ins that say again, at the same pace, what a recorded session's roles said."""

import math
from collections import deque
from collections.abc import Collection, Iterable, Sequence

from cyborg.record.messages import roles
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Advice, Closed, End, Rewind, Start, State
from cyborg.record.messages.core import Core, Event
from cyborg.record.messages.eeg import Chunk
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.results import SecondDecision, is_final
from cyborg.record.messages.room import BadChannels, Command, Finished, Ready
from cyborg.record.messages.seat import Clock, Seated
from cyborg.record.state.trial import JOINT
from cyborg.storage.eeg import recorded_eeg, recorded_streams
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import history

_LEAD_S = 0.5  # for the rewind to reach everyone
_UNSAID = Ready | Finished | State | Rewind | Clock | Seated


class _Recorded(Core):
    def __init__(self, envelopes: Iterable[Envelope], role: str) -> None:
        self._script = deque(
            envelope
            for envelope in envelopes
            if (envelope.sender == role and not isinstance(envelope.body, _UNSAID))
            or isinstance(envelope.body, BadChannels)
        )
        self._shift_s = math.inf

    def wake_at(self) -> float:
        return self._script[0].sent + self._shift_s if self._script else math.inf

    def _due(self, now: float) -> list[Body]:
        bodies = []
        while self.wake_at() <= now:
            body = self._script.popleft().body
            times = {name: value for name, value in body if name in ("time", "at")}
            bodies.append(body.model_copy(update={n: t + self._shift_s for n, t in times.items()}))
        return bodies


class RecordedDisplay(_Recorded):
    """Says again what one seat's display said in a recorded session."""

    def __init__(self, source: SessionFolder, seat: str) -> None:
        super().__init__(history(source, [seat]), roles.display(seat))

    def handle(self, event: Event, now: float) -> Sequence[Event]:
        if isinstance(event, Rewind):
            self._shift_s = event.shift_s
        elif isinstance(event, End):
            self._script.clear()
        return ()

    def tick(self, now: float) -> Sequence[Event]:
        return self._due(now)


class RecordedConductor(_Recorded):
    """Takes its labels and machines from `replay`, and tells no label before the new decision."""

    def __init__(
        self, source: SessionFolder, replay: SessionFolder, others: Collection[str]
    ) -> None:
        said = history(source, [None])
        super().__init__(said, roles.CONDUCTOR)
        decided = (each.body for each in said if isinstance(each.body, SecondDecision))
        self._without_joint = {each.trial for each in decided if JOINT not in each.outcomes}
        firsts = (next(recorded_eeg(source, s), None) for s in source.eeg_seats)
        begins = [chunk.stamps[0] + chunk.offset_s for chunk in firsts if chunk]
        self._begin = float(min([self._script[0].sent, *begins]))
        self._items, self._protocol = replay.schedule.items, replay.protocol
        self._unready = set(others)
        self._decided: set[int] = set()
        self._held: deque[int] = deque()
        self._end: End | None = End(status="aborted")

    def recall(self, past: Sequence[Envelope]) -> None:
        """Whoever was ready before this role began does not say so again."""
        self._unready -= {envelope.sender for envelope in past if isinstance(envelope.body, Ready)}

    def wake_at(self) -> float:
        return -math.inf if self._can_rewind else super().wake_at()

    @property
    def _can_rewind(self) -> bool:
        return not self._unready and self._shift_s == math.inf

    def handle(self, event: Event, now: float) -> Sequence[Event]:
        match event:
            case Ready():
                self._unready.discard(event.role)
            case _ if is_final(event):
                self._decided.add(event.trial)
            case Command() if event.action == "abort":
                self._script.clear()
                self._held.clear()
        return self._release()

    def tick(self, now: float) -> Sequence[Event]:
        if self._can_rewind:
            self._shift_s = now + _LEAD_S - self._begin
            return [Rewind(shift_s=self._shift_s)]
        out: list[Body] = []
        for body in self._due(now):
            if isinstance(body, Closed):
                self._held.append(body.trial)
                out += self._truths()
            elif isinstance(body, Advice) and body.trial in self._without_joint and not body.asked:
                # Whoever answered for the group has withdrawn, which is not that all agreed.
                out.append(body.model_copy(update={"for_group": False}))
            elif isinstance(body, Start):
                seats = self._protocol.under(body.condition).seats_machine
                left_out = tuple(m.name for m in self._protocol.machines if not seats(m.name))
                out.append(body.model_copy(update={"without_machines": left_out}))
            elif isinstance(body, End):
                self._end = body
            else:
                out.append(body)
        return out + self._release()

    def _truths(self) -> list[Body]:
        out: list[Body] = []
        while self._held and self._held[0] in self._decided:
            trial = self._held.popleft()
            out.append(Closed(trial=trial, present=self._items[trial].present))
        return out

    def _release(self) -> list[Body]:
        out = self._truths()
        if self._end and not self._script and not self._held:
            out.append(self._end)
            self._end = None
        return out


class RecordedAmplifiers(Core):
    """One stream for each seat, with the seat's name as its source_id, on this PC's clock."""

    def __init__(self, source: SessionFolder, batch_s: float) -> None:
        self.descriptions = list(recorded_streams(source).values())
        self._readers = {s: recorded_eeg(source, s, batch_s) for s in source.eeg_seats}
        self._next = {seat: next(reader, None) for seat, reader in self._readers.items()}
        self._shift_s = math.inf

    def handle(self, event: Event, now: float) -> Sequence[Event]:
        if isinstance(event, Rewind):
            self._shift_s = event.shift_s
        return ()

    def wake_at(self) -> float:
        return min(map(self._due_at, self._next.values()))

    def tick(self, now: float) -> Sequence[Event]:
        out = []
        for seat, reader in self._readers.items():
            while (chunk := self._next[seat]) and self._due_at(chunk) <= now:
                out.append(Chunk(seat, chunk.samples, chunk.stamps + self._moved_by(chunk)))
                self._next[seat] = next(reader, None)
        return out

    def _moved_by(self, chunk: Chunk) -> float:
        return chunk.offset_s + self._shift_s

    def _due_at(self, chunk: Chunk | None) -> float:
        return float(chunk.stamps[-1]) + self._moved_by(chunk) if chunk else math.inf
