"""Stamps as amplifiers' apps make them, read afterwards and as they come."""

import numpy as np
import pytest

from cyborg.decoding.preprocessing.epochs import Epoch, Epocher
from cyborg.decoding.preprocessing.gaps import GapFinder
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.exchange.recordings.timeline import timeline
from cyborg.protocol.engines import Decoder

# The true rate, the chunk, how its samples are stamped, and the jitter's SD in seconds.
SENDERS = {
    "exact": (256, 16, "counted back", 0),
    "BioSemi": (2048, 27, "counted back", 0.002),
    "on arrival": (300, 9, "alike", 0.0005),
    "twice a second": (250, 125, "counted back", 0.004),
}


def sent(sender, lost=(), late=(), chunks_lost=3, declared_hz=None, seconds=60):
    """Return stamps, true times, and the first sample after each loss. `late` is (when, by)."""
    rate_hz, size, style, jitter_s = SENDERS[sender]
    true = 500 + np.arange(seconds * rate_hz // size * size).reshape(-1, size) / rate_hz
    arrived = true[:, -1] + np.random.default_rng(1).normal(0, jitter_s, len(true))
    for at_s, by_s in late:
        arrived[(arrived > 500 + at_s) & (arrived < 500 + at_s + by_s)] = 500 + at_s + by_s
    back = np.arange(1 - size, 1) / (declared_hz or rate_hz) * (style == "counted back")
    kept = np.ones(true.shape, bool)
    for at_s in lost:
        kept[round(at_s * rate_hz / size) :][:chunks_lost] = False
    starts = np.flatnonzero(np.diff(np.flatnonzero(kept)) > 1) + 1
    return (arrived[:, None] + back)[kept], true[kept], tuple(starts)


def gaps_as_they_come(stamps, rate_hz, size):
    finder, starts, count = GapFinder(rate_hz, 0.05), [], 0
    for begin in range(0, len(stamps), size):
        for run in finder.push(stamps[begin : begin + size]):
            starts += [count] * (run.gap_after is not None)
            count += len(run.stamps)
    return tuple(starts)


@pytest.mark.parametrize("sender", SENDERS)
def test_lost_chunks_are_gaps_and_late_ones_are_none(sender):
    stamps, true, starts = sent(sender, lost=(15, 42), late=((8, 0.15), (22, 2.5), (33, 0.6)))
    rate_hz = SENDERS[sender][0]
    for size in (7, 5000):
        assert gaps_as_they_come(stamps, rate_hz, size) == starts
    found = timeline(stamps, rate_hz)
    assert (found.starts, found.rate_hz) == (starts, rate_hz)
    assert np.abs(found.times - true).max() < 1e-6 + SENDERS[sender][3]


def test_a_loss_every_second_is_found_each_time():
    stamps, true, starts = sent("exact", lost=np.arange(3, 58, 1.1), chunks_lost=1)
    assert gaps_as_they_come(stamps, 256, 16) == starts
    np.testing.assert_allclose(timeline(stamps, 256).times, true, atol=1e-6)


@pytest.mark.parametrize("sender", SENDERS)
@pytest.mark.parametrize("factor", [0.5, 1.003, 1.024])
def test_a_wrong_rate_is_measured(sender, factor):
    rate_hz = SENDERS[sender][0]
    found = timeline(sent(sender, declared_hz=rate_hz * factor)[0], rate_hz * factor)
    assert (found.starts, found.rate_hz) == ((), pytest.approx(rate_hz, rel=2e-4))


@pytest.mark.parametrize("first", ["late", "waiting", "from zero"])
def test_wrong_first_and_last_stamps_move_nothing(first):
    stamps, true, _ = sent("exact")
    if first == "late":
        stamps[:16] += 0.25
    stamps[:700] = stamps[699] if first == "waiting" else stamps[:700]
    stamps[:9] = np.arange(9) / 256 if first == "from zero" else stamps[:9]
    stamps[-1] = 3e8
    found = timeline(stamps, 256)
    assert found.starts == ()
    np.testing.assert_allclose(found.times, true, atol=1e-6)


@pytest.mark.parametrize("jump_s", [-2, 200_000])
def test_a_jump_of_the_clock_begins_a_segment(jump_s):
    stamps, *_ = sent("BioSemi", seconds=20)
    stamps[27_000:] += jump_s
    assert gaps_as_they_come(stamps, 2048, 27) == timeline(stamps, 2048).starts == (27_000,)


def test_a_rate_that_drifts_is_followed():
    stamps = 500 + np.cumsum(1 / (250 + np.sin(np.arange(75_000) / 5000)))
    found = timeline(stamps.copy(), 250)
    assert found.starts == () and np.abs(found.times - stamps).max() < 0.004


def test_live_a_late_chunk_costs_no_epoch_and_a_lost_packet_only_its_own():
    def epochs(stamps, true):
        epocher, out = Epocher(Montage(256, (0, 1), (), (0,)), Decoder()), []
        samples = (50 * np.sin(true[:, None] * [31, 47])).astype(np.float32)
        for begin in range(0, len(stamps), 8):
            if begin % 1024 == 0 and begin:
                epocher.scene(begin, 500.3 + begin / 256)
                epocher.click(begin, 501 + begin / 256)
            out += epocher.push(samples[begin : begin + 8], stamps[begin : begin + 8])
        return [each.data for each in out if isinstance(each, Epoch)]

    stamps, true, _ = sent("exact", seconds=23)
    whole = epochs(stamps, true)
    np.testing.assert_array_equal(epochs(*sent("exact", late=[(8.9, 1.5)], seconds=23)[:2]), whole)
    kept = (true < 513.47) | (true > 513.48)  # 3 samples, at the very end of the third epoch
    assert [data is None for data in epochs(stamps[kept], true[kept])] == [0, 0, 1, 0, 0]
