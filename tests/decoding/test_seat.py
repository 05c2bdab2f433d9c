"""The decoder role as a whole, on EEG and markers that arrive as they can in a lab."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from cyborg.decoding import engines
from cyborg.decoding.decoder_role import Decoders
from cyborg.decoding.preprocessing.binding import bind
from cyborg.decoding.seat import SeatDecoder
from cyborg.decoding.training import Trainer
from cyborg.protocol.engines import Decoder
from cyborg.protocol.rig import Eeg
from cyborg.record.messages.conductor import Broken, Closed, End, Start
from cyborg.record.messages.eeg import Chunk
from cyborg.record.messages.labels import LabelQueue
from cyborg.record.messages.results import Confidence, Model
from cyborg.record.messages.room import Alarm, BadChannels, Flowing
from cyborg.record.messages.seat import Response, Shown
from cyborg.runtime.streams.inlet import ClockOffset
from tests.support import of_kind, simulated_eeg

RATE = 256
EAGER = Decoder(engine="paper", fewest_trials=8, fewest_of_each=2)


def scene_at(trial):
    return 101 + 2 * trial


class Lab:
    """Someone who always says 'present', 0.6 s after a scene that comes every 2 s."""

    def __init__(self, trials, error_rate=0.3, seed=0, potential_uv=60):
        draws = np.random.default_rng(seed).random(trials)
        self.correct = dict(enumerate(draws >= error_rate, start=1))
        errors = [scene_at(n) + 0.6 for n, right in self.correct.items() if not right]
        self.binding, self.eeg = simulated_eeg(
            2 * trials + 4, errors, RATE, seed, error_potential_uv=potential_uv
        )

    def markers(self, delay_s=0.0):
        for n, right in self.correct.items():
            scene, click = scene_at(n), scene_at(n) + 0.6
            yield scene + delay_s, Shown(seat="seat", trial=n, time=scene)
            yield click + delay_s, Response(seat="seat", trial=n, time=click, present=True, rt_ms=1)
            yield click + delay_s + 0.9, Closed(trial=n, present=bool(right))

    def chunks(self, size=27, delay_s=0.0, eeg=None):
        eeg = eeg or self.eeg
        for index in range(0, len(eeg.stamps), size):
            part = slice(index, index + size)
            chunk = Chunk("seat", eeg.samples[part], eeg.stamps[part])
            yield 100 + (index + size) / RATE + delay_s, chunk

    def run(self, *sources, settings=EAGER, montage=None):
        trainer = Trainer()
        self.seat = seat = SeatDecoder("seat", montage or self.binding.montage, settings, trainer)
        core = Decoders(lambda *_: seat, trainer, LabelQueue("trial"))
        said = list(core.handle(Flowing(seat="seat", first_stamp=100), 100))
        events = [pair for source in sources or (self.markers(), self.chunks()) for pair in source]
        for now, event in sorted(events, key=lambda pair: pair[0]):
            while (due := core.wake_at()) < now:
                said += core.tick(due)
            said += core.handle(event, now)
        return [*said, *core.handle(End(status="complete"), now)]


def weights(said):
    return {each.trial: each.weight for each in of_kind(said, Confidence)}


@pytest.fixture(scope="module")
def lab():
    return Lab(24)


@pytest.fixture(scope="module")
def plain(lab):
    said = lab.run()
    assert sum(each.status == "decoded" for each in of_kind(said, Confidence)) >= 12
    return said


@pytest.mark.parametrize(("potential_uv", "least", "most"), [(80, 0.75, 1), (0, 0.35, 0.65)])
def test_it_beats_chance_on_later_trials_only_with_an_error_potential(potential_uv, least, most):
    lab = Lab(220, potential_uv=potential_uv)
    said = weights(lab.run(lab.markers(), lab.chunks(size=64)))
    later = range(61, 221)
    assert least < roc_auc_score([lab.correct[n] for n in later], [said[n] for n in later]) <= most


def test_every_trial_has_one_confidence_from_a_model_of_earlier_trials(plain):
    models = {model.version: model.trials for model in of_kind(plain, Model)}
    confidences = of_kind(plain, Confidence)
    assert [each.trial for each in confidences] == list(range(1, 25))
    assert {(each.status, each.weight) for each in confidences[:8]} == {("untrained", 0.72)}
    assert all(models[c.model] == tuple(range(1, c.trial)) for c in confidences if c.model)


@pytest.mark.parametrize("size", [1, 27, 2048])
def test_chunks_of_any_size_give_the_same_confidences(lab, plain, size):
    def in_time():
        """Each stretch up to a trial's truth, in chunks of this size."""
        ends = [RATE] + [round((scene_at(n) + 1.4 - 100) * RATE) for n in lab.correct]
        for begin, end in zip([0, *ends], ends, strict=False):
            for index in range(begin, end, size):
                part = slice(index, min(index + size, end))
                yield (
                    100 + part.stop / RATE,
                    Chunk("seat", lab.eeg.samples[part], lab.eeg.stamps[part]),
                )

    assert weights(lab.run(lab.markers(), in_time())) == weights(plain)


def test_markers_two_seconds_early_or_late_or_twice_give_the_same_epochs(lab):
    def last_model(*sources):
        said = lab.run(*sources)
        assert [each.trial for each in of_kind(said, Confidence)] == list(range(1, 25))
        assert of_kind(said, Model)[-1].trials == tuple(range(1, 25))
        return lab.seat.model.filters

    expected = last_model(lab.markers(), lab.chunks())
    for sources in (
        (lab.markers(), lab.chunks(delay_s=2)),
        (lab.markers(delay_s=2), lab.chunks()),
        (lab.markers(), lab.markers(delay_s=0.01), lab.markers(delay_s=0.7), lab.chunks()),
    ):
        np.testing.assert_array_equal(last_model(*sources), expected)


def test_an_amplifier_that_stops_for_three_seconds_costs_only_the_trials_in_the_gap(lab):
    chunks = [(now, chunk) for now, chunk in lab.chunks() if not 130.5 < now < 133.5]
    said = lab.run(lab.markers(), chunks)
    status = {each.trial: each.status for each in of_kind(said, Confidence)}
    assert [status[n] for n in (14, 15, 16, 17)] == ["decoded", "no_eeg", "no_eeg", "decoded"]


@pytest.mark.parametrize("jump_s", [200_000, -2])
@pytest.mark.parametrize("lsl_notices", [True, False])
def test_after_a_jump_of_the_stamps_later_epochs_are_aligned(lab, jump_s, lsl_notices):
    """The reference has a plain gap there, so that both filters restart on the same sample."""
    offset = ClockOffset(0.0)

    def jumped():
        for now, chunk in lab.chunks():
            stamps = chunk.stamps + jump_s * (now > 130.6)
            offset.measured_s = -jump_s if lsl_notices and now > 135 else 0.0
            offset_s = offset.update(stamps[-1], arrived=chunk.stamps[-1] + 0.0003)
            yield now, replace(chunk, stamps=stamps, offset_s=offset_s)

    said = lab.run(lab.markers(), jumped())
    reference = lab.run(lab.markers(), [p for p in lab.chunks() if not 130.4 < p[0] <= 130.6])
    for confidence in of_kind(said, Confidence)[16:]:
        assert confidence.status == "decoded"
        assert confidence.clock_offset_s == pytest.approx(-jump_s, abs=0.001)
        assert confidence.weight == pytest.approx(weights(reference)[confidence.trial], abs=0.02)


@pytest.mark.parametrize("errors", [0, 1])
def test_with_no_error_or_one_it_says_so_and_stays_neutral(errors):
    lab = Lab(14, error_rate=0)
    lab.correct[3] = not errors
    assert {(c.status, c.weight) for c in of_kind(lab.run(), Confidence)} == {("untrained", 0.72)}


def test_a_rig_that_states_volts_gets_the_same_confidences(lab):
    volts = lab.chunks(eeg=replace(lab.eeg, samples=lab.eeg.samples * 2.0**-20))
    montage = replace(lab.binding.montage, microvolts=2.0**20)
    said = lab.run(lab.markers(), volts, montage=montage, settings=Decoder())
    assert weights(said) == pytest.approx(weights(lab.run(settings=Decoder())))


def test_the_trigger_is_never_decoded(lab, plain):
    samples = lab.eeg.samples.copy()
    samples[::7, 0] += 255
    assert weights(
        lab.run(lab.markers(), lab.chunks(eeg=replace(lab.eeg, samples=samples)))
    ) == weights(plain)


def test_a_refit_that_raises_costs_that_seat_one_alarm_and_no_more(lab, plain, monkeypatch):
    fit = engines.fit
    monkeypatch.setattr(
        engines, "fit", lambda t, *more: 1 / 0 if 14 < len(t) < 20 else fit(t, *more)
    )
    said = lab.run()
    assert ["ZeroDivisionError" in each.text for each in of_kind(said, Alarm)] == [True]
    assert {each.status for each in of_kind(said, Confidence)[14:]} == {"decoded"}
    assert weights(said)[24] == weights(plain)[24]


def test_practice_trains_nothing(lab):
    practice = [(t, m.model_copy(update={"trial": m.trial - 25})) for t, m in lab.markers()]
    said = lab.run(practice, lab.chunks())
    assert len(weights(said)) == 24 and not of_kind(said, Model)


def test_channels_shuffled_recased_renamed_and_with_aux_give_the_same_confidences(lab, plain):
    eeg, stream = Eeg(rate_hz=RATE), lab.binding.stream
    names = {label: site for site, label in eeg.sites.items()}
    labels = [names.get(label, label).upper() for label in stream.labels] + ["AUX1"]
    order = np.random.default_rng(0).permutation(len(labels))
    other = replace(stream, labels=tuple(labels[n] for n in order), units=("",) * len(labels))
    samples = np.column_stack([lab.eeg.samples, lab.eeg.samples[:, 3]])[:, order]
    chunks = lab.chunks(eeg=replace(lab.eeg, samples=samples))
    said = lab.run(lab.markers(), chunks, montage=bind("seat", eeg, other).montage)
    assert weights(said) == weights(plain)


@pytest.mark.parametrize("settings", [EAGER, Decoder()], ids=["paper", "default"])
@pytest.mark.parametrize(("name", "column"), [("Cz", 48), ("Fp1", 1), ("EX1", 65)])
def test_a_channel_that_is_marked_bad_has_no_say(lab, settings, name, column):
    start = Start(step=0, trial=1, block="1", scene="s", target="t", at=0)
    marks = [(100.2, BadChannels(seat="seat", channels=(name,))), (100.3, start)]

    def run(noise_uv, *more):
        samples = lab.eeg.samples.copy()
        samples[:, column] += np.random.default_rng(1).normal(0, noise_uv, len(samples))
        chunks = lab.chunks(64, eeg=replace(lab.eeg, samples=samples))
        return lab.run(lab.markers(), chunks, *more, settings=settings)

    said = run(500, marks)
    assert weights(said) == weights(run(0, marks)) != weights(run(500))
    assert {each.bad for each in of_kind(said, Confidence | Model)} == {(name,)}


def test_a_broken_trial_is_never_learnt_from(lab):
    markers = [
        (
            time,
            Broken(trial=5, reason="") if each == Closed(trial=5, present=lab.correct[5]) else each,
        )
        for time, each in lab.markers()
    ]
    models = of_kind(lab.run(markers, lab.chunks(64)), Model)
    assert models[-1].trials == (*range(1, 5), *range(6, 25))
