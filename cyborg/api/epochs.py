"""MNE's Epochs of a person's trials, and from those the decoders' input."""

from collections.abc import Mapping

import mne
import numpy as np
import pandas as pd

from cyborg.analysis.continuous.events import CODES
from cyborg.analysis.continuous.moments import FURTHER, MAIN
from cyborg.decoding.engines import frame_of
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.training import ResponseEpoch
from cyborg.decoding.trials import Trials
from cyborg.protocol.engines import Decoder
from cyborg.util.errors import refusal


def cut(
    raw: mne.io.BaseRaw,
    rows: pd.DataFrame,
    lock: str,
    span_s: tuple[float, float],
    baseline: tuple[float | None, float | None] | None,
) -> mne.Epochs:
    """`rows` are indexed by trial."""
    lock = "response" if lock == "answer" else lock  # as decoder.lock calls it
    if lock not in MAIN | FURTHER:
        others = ", ".join(FURTHER)
        raise refusal(f"lock cannot be {lock!r}; it is 'response' or 'scene', or one of {others}")
    notes = raw.annotations
    trials = [(extras or {}).get("trial") for extras in notes.extras]
    chosen = [n for n, kind in enumerate(notes.description) if kind == lock]
    if not (chosen := [n for n in chosen if trials[n] in rows.index]):
        raise refusal(f"this EEG has no {lock} of a finished trial among its annotations")
    samples = np.rint(notes.onset[chosen] * raw.info["sfreq"])
    epochs = mne.Epochs(
        raw,
        _events(samples, lock),
        {lock: CODES[lock]},
        *span_s,
        baseline=baseline,
        metadata=rows.loc[[trials[n] for n in chosen]].reset_index(drop=True),
        verbose="warning",
    )
    return epochs.drop_bad(verbose="warning")


def as_decoded(
    answers: Mapping[int, ResponseEpoch],
    rows: pd.DataFrame,
    montage: Montage,
    settings: Decoder,
    raw_info: mne.Info,
) -> mne.EpochsArray:
    """Return the decoder's own epochs as MNE's, with the trials' rows as their metadata."""
    trials = [number for number in sorted(answers) if number in rows.index]
    if not trials:
        raise refusal("the decoder had no epoch of this person")
    lock = "scene" if settings.lock == "scene" else "response"
    names = [raw_info.ch_names[column] for column in montage.rows]
    # With both locks, the scene's samples stand before those around the response.
    before_s = settings.scene_samples / settings.epoch_rate_hz * (settings.lock == "both")
    info = mne.create_info(names, settings.epoch_rate_hz, raw_info.get_channel_types(names))
    info.set_montage(raw_info.get_montage(), on_missing="ignore")
    info["bads"] = [name for name in raw_info["bads"] if name in names]
    info["description"] = raw_info["description"]
    return mne.EpochsArray(
        np.array([answers[number].without((), montage).epoch for number in trials], float) * 1e-6,
        info,
        _events(np.array(trials), lock),
        tmin=frame_of(montage, settings).start_s - before_s,
        event_id={lock: CODES[lock]},
        metadata=rows.loc[trials].reset_index(drop=True),
        verbose="warning",
    )


def decoder_input(epochs: mne.BaseEpochs) -> Trials:
    """Return every channel in microvolts, with any `rt_ms` and `vote` of the metadata."""
    microvolts = epochs.get_data(verbose="warning") * 1e6
    known = {} if epochs.metadata is None else epochs.metadata
    votes = np.nan_to_num(np.asarray(known.get("vote", 0), float))
    return Trials.of(microvolts, np.asarray(known.get("rt_ms", np.nan), float), votes)


def _events(samples: np.ndarray, kind: str) -> np.ndarray:
    codes = np.full(len(samples), CODES[kind])
    return np.column_stack([samples, np.zeros(len(samples)), codes]).astype(int)
