import mne
import numpy as np

from cyborg.decoding.csp import fit
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.trials import SUREST, Trials
from cyborg.protocol.engines import Decoder


def test_the_filters_are_the_outermost_of_mne_s_csp():
    rng = np.random.default_rng(0)
    correct = np.arange(80) % 4 > 0
    epochs = rng.normal(size=(80, 7, 48))
    epochs[~correct, 0] *= 3
    epochs[correct, 1] *= 2
    epochs[:, :6] = rng.normal(size=(6, 6)) @ epochs[:, :6]
    epochs[:, 6] = 0  # a silent eye channel, so that regression changes nothing
    epochs = epochs.astype(np.float32)
    model = fit(epochs, correct, Montage(32, tuple(range(6)), (), (6,)), Decoder())

    scalp = epochs[:, :6] - epochs[:, :6].mean(axis=2, keepdims=True, dtype=float)
    scalp /= np.linalg.norm(scalp, axis=(1, 2), keepdims=True)
    with mne.use_log_level("error"):
        theirs = mne.decoding.CSP(2, component_order="alternate").fit(scalp, correct).filters_[:2]
    cosines = np.abs(model.filters[:, :6] @ theirs.T) / np.outer(
        np.linalg.norm(model.filters, axis=1), np.linalg.norm(theirs, axis=1)
    )
    assert sorted(cosines.argmax(axis=1)) == [0, 1] and cosines.max(axis=1).min() > 0.9999
    for scale in (1e9, 0):
        assert (
            np.abs(model.judge(Trials.of(epochs * scale)).p_correct - 0.5).max()
            <= SUREST - 0.5 + 1e-12
        )
