"""The recorder's rule: a trial closes only when all of it is on the disk."""

from itertools import count, permutations

import numpy as np
import pytest

from cyborg.decoding.health.amplifier_watch import AmplifierWatch
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import Eeg, Rig, Seat
from cyborg.record.messages.conductor import Closed, Start
from cyborg.record.messages.eeg import Chunk
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.results import Confidence, Decision, Inputs
from cyborg.record.messages.room import Drop, Flowing, Gap, Synced
from cyborg.record.messages.seat import Rating, Response
from cyborg.storage.eeg import recorded_eeg
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from cyborg.storage.recorder import Recorder
from cyborg.study.create import describe, seat_members
from tests.support import of_kind, simulated_eeg

RATE = 128
START = Start(step=0, trial=1, block="1", scene="s", target="t", at=100)
COUNTED = Inputs(votes=("a",), confidences=("a",), ratings=("a",), machines=())
PARTS = (
    Decision(trial=1, rule="bci", outcomes={}, inputs=COUNTED),
    Response(seat="a", trial=1, time=100.5, present=True, rt_ms=400),
    Confidence(seat="a", trial=1, status="untrained", weight=0.72),
    Rating(seat="a", trial=1, percent=80),
)
BINDING, EEG = simulated_eeg(10, rate_hz=RATE)


class Recording:
    def __init__(self, path):
        rig = Rig(seats=(Seat(name="a", eeg=Eeg(rate_hz=RATE)),))
        members = seat_members(rig, ["p1"], simulated=True, windows=False)
        info = describe("simulated", "live", members, 0, Protocol(), 0)
        self.folder = SessionFolder(path, info, Protocol(), rig)
        self.folder.recording("a").parent.mkdir(parents=True)
        self.recorder = Recorder(self.folder, [], AmplifierWatch(rig, None), 100)
        self._numbers, self._sent = count(1), 0

    def tell(self, body, now):
        header = {"session": "s", "sender": "x", "start": 1, "sequence": next(self._numbers)}
        return list(self.recorder.receive(Envelope(**header, sent=now, body=body), now))

    def eeg_until(self, now):
        part = slice(self._sent, round((now - 100) * RATE))
        self._sent, stamps = part.stop, 100 + np.arange(part.start, part.stop) / RATE
        chunk = Chunk("a", EEG.samples[part], stamps, stream=BINDING.description)
        return list(self.recorder.receive(chunk, now))

    def stamps(self):
        return np.concatenate([chunk.stamps for chunk in recorded_eeg(self.folder, "a")])


@pytest.fixture
def recording(tmp_path):
    yield (recording := Recording(tmp_path))
    recording.recorder.close()


@pytest.mark.parametrize("order", list(permutations(range(5)))[::5])
def test_it_is_synced_with_the_last_of_its_parts_and_can_then_be_read(recording, order):
    recording.tell(START, 100)
    recording.eeg_until(100.9)
    said = [recording.tell(PARTS[n], 101) if n < 4 else recording.eeg_until(101.2) for n in order]
    assert said == [[], [], [], [], [Synced(trial=1)]]
    assert RecordedSession(recording.folder, checked=False).trials[1].whole
    assert recording.stamps()[-1] > 101


def test_an_amplifier_that_has_died_holds_up_a_trial_for_a_second_only(recording):
    recording.eeg_until(100.9)
    assert [said for part in PARTS for said in recording.tell(part, 101)] == []
    assert recording.recorder.tick(101.5) == []
    assert recording.recorder.tick(102) == [Synced(trial=1)]


def test_a_dropped_seat_is_recorded_to_its_trials_end_and_again_once_taken_back(recording):
    recording.tell(START, 100)
    recording.tell(Drop(seat="a", part="seat"), 100.1)
    recording.eeg_until(102)
    recording.tell(Closed(trial=1, present=True), 102)
    assert recording.eeg_until(105) == []
    recording.tell(Drop(seat="a", part="seat", dropped=False), 105)
    said = recording.eeg_until(106)
    assert of_kind(said, Flowing) == [Flowing(seat="a", first_stamp=105)] and of_kind(said, Gap)
    recording.recorder.close()
    assert sorted({int(stamp) for stamp in recording.stamps()}) == [100, 101, 105]
