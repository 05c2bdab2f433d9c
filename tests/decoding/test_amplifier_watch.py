"""What the operator is told of a seat's EEG."""

import numpy as np
import pytest

from cyborg.decoding.health.amplifier_watch import AmplifierWatch
from cyborg.decoding.health.quality import StatusWord, read_status
from cyborg.exchange.recordings import open_recording
from cyborg.protocol.rig import Eeg, Rig, Seat
from cyborg.record.messages.eeg import Chunk
from cyborg.record.messages.room import START, Alarm, BadChannels, Drop, Presence
from tests.support import DEATHS, of_kind, simulated_eeg

RATE, CZ = 256, 48
CMS_IN_RANGE, BATTERY_LOW = 1 << 20, 1 << 22


class Seated:
    """One seat, whose samples the test passes on or spoils, a quarter of a second at a time."""

    def __init__(self, stream_fault=None):
        self.binding, self.eeg = simulated_eeg(60, rate_hz=RATE)
        rig = Rig(seats=(Seat(name="seat", eeg=Eeg(rate_hz=RATE)),))
        self.watch, self.sent = AmplifierWatch(rig, lambda seat: stream_fault), 0
        self.tell(START)
        assert self.run(3) == []

    def tell(self, body):
        self.watch.state.hear(body, 0)
        self.watch.hear(body, 100 + self.sent / RATE)

    def run(self, seconds, spoil=lambda values: values, columns=slice(1, None)):
        """A `spoil` of None sends nothing."""
        said = []
        for _ in range(round(4 * seconds)):
            part = slice(self.sent, self.sent + RATE // 4)
            self.sent, now = part.stop, 100 + part.stop / RATE
            if spoil:
                samples = self.eeg.samples[part].copy()
                samples[:, columns] = spoil(samples[:, columns])
                stream = self.binding.description
                self.watch.push(Chunk("seat", samples, self.eeg.stamps[part], stream=stream), now)
            for body in self.watch.review(now):
                self.tell(body)
                said.append(body)
        return said


def states(said):
    return [each.state for each in of_kind(said, Presence)]


@pytest.mark.parametrize("death", DEATHS)
def test_each_spell_of_dead_eeg_is_told_as_it_begins_and_ends_and_the_group_waits(death):
    seat = Seated()
    for _ in range(2):
        (alarm,) = of_kind(said := seat.run(5, DEATHS[death]), Alarm)
        assert f"most channels are {death}" in alarm.text and states(said) == ["down"]
        (alarm,) = of_kind(said := seat.run(5), Alarm)
        assert alarm.over and states(said) == ["up"]


def test_a_moment_of_dead_eeg_is_told_but_stops_nobody():
    seat = Seated()
    said = seat.run(0.5, DEATHS["railed"]) + seat.run(4)
    assert [each.over for each in of_kind(said, Alarm)] == [False, True] and not states(said)


def test_silence_is_told_with_its_cause_and_ends_only_with_samples():
    seat = Seated(stream_fault="BioSemi had 73 other channels earlier")
    (alarm,) = of_kind(said := seat.run(20, None), Alarm)
    assert "had 73 other channels" in alarm.text and states(said) == ["down"]
    assert [each.text for each in of_kind(seat.run(4), Alarm)] == ["EEG is arriving again."]


@pytest.mark.parametrize(
    ("spoil", "trouble"),
    [
        (lambda values: values + 60_000 - values.mean(), "Cz is at a high offset"),
        *((DEATHS[death], f"Cz is {death}") for death in ("railed", "flat", "not a number")),
    ],
)
def test_one_channel_in_trouble_is_named_until_it_is_marked_bad(spoil, trouble):
    seat = Seated()
    (alarm,) = seat.run(6, spoil, [CZ])
    assert alarm.text.startswith(trouble) and alarm.minor
    seat.tell(BadChannels(seat="seat", channels=("Cz",)))
    assert [each.over for each in seat.run(6, spoil, [CZ])] == [True]


@pytest.mark.parametrize("part", ["eeg", "seat"])
def test_a_dropped_seat_raises_no_alarm(part):
    seat = Seated()
    seat.tell(Drop(seat="seat", part=part, dropped=True))
    assert not of_kind(seat.run(4, DEATHS["flat"]) + seat.run(4, None), Alarm)


@pytest.mark.parametrize(
    ("word", "told"), [(CMS_IN_RANGE | BATTERY_LOW, "battery is low"), (0, "CMS out of range")]
)
def test_biosemis_own_warnings_are_passed_on(word, told):
    seat = Seated()
    assert seat.run(3, lambda _: CMS_IN_RANGE + 7, [0]) == []
    (alarm,) = seat.run(3, lambda _: word, [0])
    assert told in alarm.text and not alarm.over
    assert [each.over for each in seat.run(4, lambda _: CMS_IN_RANGE, [0])] == [True]


@pytest.mark.parametrize("idle", [0, -1, np.nan])
def test_a_trigger_channel_without_those_bits_says_nothing(idle):
    assert Seated().run(4, lambda _: idle, [0]) == []


def test_a_real_biosemis_status_is_read(shared_data):
    file = shared_data / "formats/biosemi64_2048hz.bdf"
    stream = open_recording(file).tracks[0].description
    # MNE masks the upper bits away. The file ends with the Status channel's 24-bit samples.
    last = np.frombuffer(file.read_bytes()[-3 * 100 :], np.uint8).reshape(-1, 3) @ [1, 256, 65536]
    samples = np.zeros((100, len(stream.labels)), np.float32)
    samples[:, -1] = last - (last >= 1 << 23) * (1 << 24)
    assert read_status(samples, stream, Eeg(trigger="Status")) == StatusWord(cms_in_range=True)
