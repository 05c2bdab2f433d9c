"""One person's EEG decoded by folds, with its controls for the eyes and for muscle.

A fold is a stretch of time. Every result is for a trial that its model had not seen.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import signal

from cyborg.aggregation.groups import FOLDS
from cyborg.arrays import Flags, Floats
from cyborg.decoding import engines
from cyborg.decoding.csp import eye_removal
from cyborg.decoding.preprocessing.filtering import delay_s
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.trials import Trials
from cyborg.protocol.engines import Decoder
from cyborg.util.plugins import PluginError

DECODED = ["confidence", "eeg_evidence", "eye_evidence", "muscle_evidence", "clean_evidence"]
MUSCLE_FROM_HZ = 15.0
# The rim of the cap lies over the muscles of the jaw, the forehead and the neck.
_RIM = re.compile(r".*(7|8|9|10)|t[3-6]|(fp|o|i)[12z]|[am][12]", re.IGNORECASE)
_SHRINKAGE = 0.3
_CLEAN_RATE_HZ = 24.0  # which leaves nothing above 12 Hz


def decoded(
    trials: Trials, correct: Flags, montage: Montage, settings: Decoder
) -> dict[str, Floats]:
    """Return the decoder's confidence and evidence, and the controls', by their DECODED columns."""
    own = out_of_fold(trials, correct, montage, settings)
    trials, montage = against_average(trials, montage)
    given = trials, correct, montage, settings
    found = (
        *own,
        eye_evidence(*given),
        muscle_evidence(*given),
        clean_evidence(*given),
    )
    return dict(zip(DECODED, found, strict=True))


def against_average(trials: Trials, montage: Montage) -> tuple[Trials, Montage]:
    """Return EEG with a reference on the scalp against the mean of all sites, its own among them.

    Otherwise what happens at the reference would show everywhere else, and not there.
    """
    if not montage.reference:
        return trials, montage
    epochs = np.insert(trials.epochs, 0, 0, axis=1)
    epochs -= epochs[:, : len(montage.scalp) + 1].mean(axis=1, keepdims=True)
    wider = replace(montage, scalp=(-1, *montage.scalp), names=montage.reference + montage.names)
    wider = replace(wider, reference=wider.names[: len(wider.scalp)])
    return replace(trials, epochs=epochs), wider


def folds_of(trials: int) -> Iterator[Flags]:
    """Yield which trials each fold tests."""
    folds = np.arange(trials) * FOLDS // trials
    return (folds == fold for fold in np.unique(folds))


def out_of_fold(trials: Trials, correct: Flags, montage: Montage, settings: Decoder) -> Floats:
    """Return (2, trials): the decoder's confidence, and the EEG's evidence."""
    found = np.full((2, len(trials)), np.nan)
    for tested in folds_of(len(trials)):
        if model := engines.fit(trials[~tested], correct[~tested], montage, settings):
            judged = model.judge(trials[tested])
            found[:, tested] = judged.p_correct, judged.eeg_evidence
    return found


def eye_evidence(trials: Trials, correct: Flags, montage: Montage, settings: Decoder) -> Floats:
    """Return that of the same decoder, given only the channels that it takes for the eyes."""
    return _of_rows(list(montage.eye_rows), trials, correct, montage, settings)


def clean_evidence(trials: Trials, correct: Flags, montage: Montage, settings: Decoder) -> Floats:
    """Return that of the same decoder without the eyes, the rim of the cap, or fast activity.

    Where a control tells right from wrong, this shows whether the brain does too. Beating the
    control would not: the whole cap may merely read the same muscle better.
    """
    sites = montage.row_sites[: len(montage.scalp)]
    inner = [n for n, s in enumerate(sites) if not _RIM.fullmatch(s) and n not in montage.eye_rows]
    slow = settings.model_copy(
        update={"epoch_rate_hz": min(_CLEAN_RATE_HZ, settings.epoch_rate_hz)}
    )
    # Those settings expect a slower filter than these epochs have met.
    shift_ms = 1e3 * (delay_s(slow) - delay_s(settings))
    spans = {
        "before_response_ms": slow.before_response_ms - shift_ms,
        "after_response_ms": slow.after_response_ms + shift_ms,
    }
    slow = slow.model_copy(update=spans)
    epochs = signal.resample(
        without_eyes(trials.epochs, montage), slow.scene_samples + slow.answer_samples, axis=2
    )
    return _of_rows(
        inner, replace(trials, epochs=epochs.astype(np.float32)), correct, montage, slow
    )


def without_eyes(epochs: np.ndarray, montage: Montage) -> Floats:
    """Return (trials, scalp rows, samples), with the eyes regressed out."""
    centred = epochs - epochs.mean(axis=2, keepdims=True, dtype=np.float64)
    removal = eye_removal(np.tensordot(centred, centred, ([0, 2], [0, 2])), montage)
    return np.asarray(removal @ epochs)


def _of_rows(
    rows: list[int], trials: Trials, correct: Flags, montage: Montage, settings: Decoder
) -> Floats:
    names, columns = tuple(montage.names[n] for n in rows), tuple(montage.rows[n] for n in rows)
    only = replace(montage, scalp=columns, eyes=(), earlobes=(), names=names)
    seen = replace(trials, epochs=trials.epochs[:, rows])
    with suppress(PluginError):  # it may need channels of its own; there is then no control
        if rows:
            return np.asarray(out_of_fold(seen, correct, only, settings)[1])
    return np.full(len(trials), np.nan)


def muscle_evidence(trials: Trials, correct: Flags, montage: Montage, settings: Decoder) -> Floats:
    """Return the log-odds of a right answer by the fast power at the rim of the cap.

    It is a linear discriminant within each vote. The decoder itself would not do: its whitening
    would bring back the slow waves that a filter has only weakened.
    """
    rim = [row for row, site in enumerate(montage.row_sites) if _RIM.fullmatch(site)]
    evidence = np.full(len(trials), np.nan)
    if not rim:
        return evidence
    power = log_power(trials.epochs[:, rim], settings.epoch_rate_hz, MUSCLE_FROM_HZ)
    table = np.column_stack([correct, power])
    for tested in folds_of(len(trials)):
        if min(correct[~tested].sum(), (~correct[~tested]).sum()) < 2:
            continue
        centred = table.copy()
        for alike in (trials.votes, ~trials.votes):
            centred[alike] -= table[~tested & alike if (~tested & alike).any() else ~tested].mean(0)
        right, known = centred[~tested, 0], centred[~tested, 1:]
        apart = right @ known / (right @ right + 1e-9)
        noise = np.atleast_2d(np.cov((known - np.outer(right, apart)).T))
        noise = (1 - _SHRINKAGE) * noise + _SHRINKAGE * np.diag(np.diag(noise) + 1e-9)
        evidence[tested] = centred[tested, 1:] @ np.linalg.solve(noise, apart)
    return evidence


def log_power(epochs: np.ndarray, rate_hz: float, low_hz: float, high_hz: float = np.inf) -> Floats:
    """Return (trials, rows): the log power in a band, as far as the rate allows it."""
    taper = ("tukey", 0.25)
    hz, power = signal.periodogram(epochs, rate_hz, taper, detrend="linear")
    within = (hz >= min(low_hz, 0.8 * hz[-1])) & (hz < high_hz)
    return np.asarray(np.log(power[..., within].sum(axis=-1, dtype=float) + 1e-12))
