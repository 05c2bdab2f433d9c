import mne
import numpy as np
import pytest

from cyborg.decoding.csp import eye_removal
from cyborg.decoding.preprocessing.epochs import Break, Epoch, Epocher
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.preprocessing.stamps import StampSmoother
from cyborg.protocol.engines import Decoder
from cyborg.protocol.rig import Eeg
from tests.support import of_kind, simulated_eeg

RATE = 2048
TRIALS = {1: (101.5, 102.4), 2: (105.0, 106.7), 3: (109.0, 109.4), 4: (111.0, 124.0)}


@pytest.fixture(scope="module")
def recording():
    return simulated_eeg(26, eeg=Eeg(eyes=("EX3", "EX4")), blinks_per_minute=40)


def cut(montage, samples, stamps, size=RATE, trials=TRIALS, **settings):
    epocher, out = Epocher(montage, Decoder(engine="paper", **settings)), []
    for trial, (scene, click) in trials.items():
        epocher.scene(trial, scene)
        epocher.click(trial, click)
    for index in range(0, len(stamps), size):
        out += epocher.push(samples[index : index + size], stamps[index : index + size])
    return np.array([epoch.data for epoch in of_kind(out, Epoch)])


def test_an_epoch_is_locked_to_the_scene_to_the_answer_or_to_both(recording):
    binding, chunk = recording
    eeg = binding.montage, chunk.samples, chunk.stamps
    answer, scene, both = (
        cut(*eeg, lock=lock) for lock in ("answer", "scene", ["scene", "answer"])
    )
    # The last click comes long after its scene has left the buffer.
    assert scene.shape == (4, 66, 26)
    np.testing.assert_array_equal(both, np.dstack([scene, answer]))
    at_onset = {trial: (onset, onset) for trial, (onset, _) in TRIALS.items()}
    alike = cut(*eeg, trials=at_onset, before_response_ms=0, after_response_ms=800)
    np.testing.assert_array_equal(scene, alike)


def test_epochs_and_eye_regression_agree_with_mne(recording):
    binding, chunk = recording
    labels = list(binding.description.labels)
    kinds = ["stim" if n == "Trig1" else "eog" if n in ("EX3", "EX4") else "eeg" for n in labels]
    volts = (chunk.samples - chunk.samples[0].astype(float)).T * 1e-6
    raw = mne.io.RawArray(volts, mne.create_info(labels, RATE, kinds), verbose="error")
    with mne.use_log_level("error"):
        earlobes = raw.get_data(["EX1", "EX2"]).mean(axis=0)
        raw.apply_function(lambda channel: channel - earlobes, picks=["eeg", "eog"])
        raw.set_eeg_reference([]).pick([*labels[1:65], "EX3", "EX4"])
        for low, high, order in ((0.15, None, 2), (None, 40, 4), (None, 12.8, 6)):
            design = {"order": order, "ftype": "butter", "output": "sos"}
            raw.filter(low, high, "all", method="iir", iir_params=design, phase="forward")

        def around(times, begin, end):
            events = np.array([[round((time - 100) * RATE), 0, 1] for time in times])
            return mne.Epochs(raw, events, tmin=begin, tmax=end, baseline=None, preload=True)

        scenes, clicks = zip(*TRIALS.values(), strict=True)
        baselines = around(scenes, -0.2, -1 / RATE).get_data().mean(axis=2, keepdims=True)
        epochs = around(clicks, -1, 0.5 - 1 / RATE).decimate(64)
        epochs.apply_function(lambda data: data - baselines, picks="all", channel_wise=False)
        regressed = mne.preprocessing.EOGRegression().fit(epochs).apply(epochs)

    ours = cut(binding.montage, chunk.samples, 100 + np.arange(len(chunk.stamps)) / RATE)
    assert ours.shape == (4, 66, 48) and ours.std() > 5
    np.testing.assert_allclose(ours, epochs.get_data() * 1e6, atol=1e-3)
    centred = np.hstack(ours - ours.mean(axis=2, keepdims=True, dtype=float))
    clean = eye_removal(centred @ centred.T, binding.montage) @ ours
    expected = regressed.get_data("eeg") * 1e6
    np.testing.assert_allclose(
        *(each - each.mean(axis=2, keepdims=True) for each in (clean, expected)), atol=1e-3
    )


@pytest.mark.parametrize("size", [1, 27, 100_000])
def test_the_size_of_chunks_changes_nothing(recording, size):
    binding, chunk = recording
    end = 4 * RATE if size == 1 else None
    data = binding.montage, chunk.samples[:end], chunk.stamps[:end]
    assert len(cut(*data)) == (1 if size == 1 else 4)
    np.testing.assert_array_equal(cut(*data, size=size), cut(*data))


def test_offsets_have_no_effect_even_on_the_first_trial(recording):
    binding, chunk = recording
    centred = chunk.samples - chunk.samples[0]
    assert np.abs(chunk.samples[0, 1:65]).max() > 20_000
    with_and_without = (cut(binding.montage, s, chunk.stamps) for s in (chunk.samples, centred))
    np.testing.assert_allclose(*with_and_without, atol=1e-3)


def test_a_channel_that_turns_nan_leaves_epochs_finite_and_the_others_untouched(recording):
    binding, chunk = recording
    samples = chunk.samples.copy()
    samples[5 * RATE : 6 * RATE, 10] = samples[:100, 11] = np.nan
    damaged, whole = (cut(binding.montage, s, chunk.stamps) for s in (samples, chunk.samples))
    assert np.isfinite(damaged).all()
    np.testing.assert_array_equal(damaged[:, 11:], whole[:, 11:])
    np.testing.assert_array_equal(cut(binding.montage, samples, chunk.stamps, size=27), damaged)


def test_after_25_minutes_at_a_true_rate_of_2048_2_an_event_is_within_2_ms():
    rng, count = np.random.default_rng(0), 27 * 113_789
    true = 5000 + np.arange(count) / 2048.2
    lasts = true[26::27] + rng.normal(0, 0.0038, count // 27)
    stamps = (lasts[:, None] + np.arange(-26, 1) / RATE).ravel()
    smoother = StampSmoother(RATE, stamps[0])
    times = np.hstack([smoother.smooth(part) for part in np.array_split(stamps, 1500)])
    assert np.abs(times - true)[10 * RATE :].max() < 0.002
    assert np.abs(stamps - true).max() > 0.01


def test_lost_samples_are_a_break_and_jitter_is_none():
    stamps = 100 + np.arange(3000) / 1000 + np.repeat([0, 0.01, -0.01, 0, 0.5, 0.5], 500)
    epocher = Epocher(Montage(1000, (0, 1), (), (0,)), Decoder())
    assert epocher.push(np.zeros((3000, 2), np.float32), stamps) == [Break(*stamps[1999:2001])]
