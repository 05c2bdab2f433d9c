"""The EEG after right and wrong answers, and the scalp patterns that the decoder went by."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from cyborg.aggregation.groups import share
from cyborg.analysis.eeg.folds import MUSCLE_FROM_HZ, log_power, without_eyes
from cyborg.arrays import Flags, Floats
from cyborg.decoding import engines
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.trials import Trials
from cyborg.protocol.engines import Decoder

LARGEST_UV = 200.0
FEWEST_OF_EACH = 4
# Fixed in advance: when an error's negativity, and then its positivity, are expected.
_WINDOWS_MS = {"answer": ((0, 100), (200, 400)), "scene": ((150, 300), (300, 600))}
_BANDS_HZ = {"4 to 8 Hz": (4, 8), "8 to 15 Hz": (8, 15), "over 15 Hz": (MUSCLE_FROM_HZ, np.inf)}
WAVE = "wave"


def lock_of(settings: Decoder) -> str:
    """Return what the averages' times count from."""
    return "scene" if settings.lock == "scene" else "answer"


def _locked(trials: Trials, montage: Montage, settings: Decoder) -> tuple[np.ndarray, Floats]:
    """Return the part of the epochs that has one lock, and its times in ms."""
    epochs = trials.epochs[..., settings.scene_samples * (lock_of(settings) == "answer") :]
    frame = engines.frame_of(montage, settings)
    return epochs, 1e3 * (frame.start_s + np.arange(epochs.shape[2]) / frame.rate_hz)


def averages_of(
    trials: Trials, correct: Flags, montage: Montage, settings: Decoder, bad: Collection[str]
) -> pd.DataFrame:
    """Return a row for each site and time: the sums after wrong and right answers, and how many.

    The eyes are regressed out, and an epoch that still spans over LARGEST_UV is left out.
    """
    epochs, times_ms = _locked(trials, montage, settings)
    clean = without_eyes(epochs, montage)
    calm, sites = np.ptp(clean, axis=2).max(axis=1) <= LARGEST_UV, montage.row_sites
    # A scalp channel that stands in for the eyes is zero once they are regressed out.
    rows = [
        n for n in range(len(montage.scalp)) if sites[n] not in bad and n not in montage.eye_rows
    ]
    index = pd.MultiIndex.from_product(
        [[sites[n] for n in rows], times_ms], names=["site", "time_ms"]
    )
    table = index.to_frame(index=False)
    for side, among in {"wrong": calm & ~correct, "right": calm & correct}.items():
        table[side], table[f"{side}_n"] = clean[among][:, rows].sum(axis=0).ravel(), among.sum()
    return table


def patterns_of(
    trials: Trials, evidence: Floats, montage: Montage, settings: Decoder, bad: Collection[str]
) -> pd.DataFrame:
    """Return how each site's samples and band powers correlate with the decoder's evidence.

    That is the activity which a decoder reads, whatever its kind; its weights also serve to cancel
    noise, and so would mislead (Haufe et al. 2014). Trials are compared within each vote.
    """
    known = np.isfinite(evidence)
    epochs, times_ms = _locked(trials, montage, settings)
    rows = [n for n, site in enumerate(montage.row_sites) if site and site not in bad]
    epochs, votes, evidence = epochs[known][:, rows], trials.votes[known], evidence[known]
    features = [(WAVE, time_ms) for time_ms in times_ms] + [(band, 0) for band in _BANDS_HZ]
    index = pd.DataFrame({"site": [montage.row_sites[n] for n in rows]})
    index = index.merge(pd.DataFrame(features, columns=["feature", "time_ms"]), how="cross")
    if not known.any():
        return index.assign(correlation=np.nan)
    powers = [log_power(epochs, settings.epoch_rate_hz, *band) for band in _BANDS_HZ.values()]
    table = np.column_stack([evidence, np.dstack([epochs, *powers]).reshape(len(epochs), -1)])
    for vote in np.unique(votes):
        table[votes == vote] -= table[votes == vote].mean(axis=0)
    table = share(table, np.linalg.norm(table, axis=0))
    return index.assign(correlation=table[:, 0] @ table[:, 1:])


def grand_averages(averages: pd.DataFrame) -> pd.DataFrame:
    """Return the means over people, who count once each, if they have enough of either answer."""
    sums = averages.groupby(["site", "time_ms", "member"], sort=False).sum()
    sums = sums[sums[["wrong_n", "right_n"]].min(axis=1) >= FEWEST_OF_EACH]
    means = pd.DataFrame({side: sums[side] / sums[f"{side}_n"] for side in ("wrong", "right")})
    people = means.groupby(["site", "time_ms"], sort=False)
    table = people.mean().add_suffix("_uv").join(people.sem().add_suffix("_se_uv"))
    return table.assign(people=people.size()).reset_index()


def scalp_maps(averages: pd.DataFrame, lock: str) -> pd.DataFrame:
    """Return each site's grand average in the two fixed windows."""
    windows = [
        averages[averages["time_ms"].between(begin, end)].assign(from_ms=begin, to_ms=end)
        for begin, end in _WINDOWS_MS[lock]
    ]
    sites = pd.concat(windows).groupby(["site", "from_ms", "to_ms"], sort=False)
    table = sites[["wrong_uv", "right_uv"]].mean().reset_index()
    return table.assign(difference_uv=table["wrong_uv"] - table["right_uv"])


def grand_patterns(patterns: pd.DataFrame) -> pd.DataFrame:
    """Return the means over people: of each band, and of the wave at the time of its peak."""
    keys = ["feature", "time_ms", "site"]
    people = patterns.dropna().groupby([*keys, "member"], sort=False)["correlation"].mean()
    table = people.groupby(keys, sort=False).mean().reset_index()
    wave = table["feature"] == WAVE
    strength = (table["correlation"] ** 2)[wave].groupby(table["time_ms"]).mean()
    table["time_ms"] = table["time_ms"].where(wave)
    return table[~wave | table["time_ms"].isin(strength.nlargest(1).index)]
