"""A sanity check of both decoders on hybrid EEG, and the calibration on real flanker trials.

    python benchmarks/decoding.py [--shared ../shared] [--people 24] [--effects evoked]

Every figure is on trials later than the training ones. It takes about four minutes.
Hybrids reward too little regularisation, so they rank nothing: real_trials.py does.
"""

import argparse
import runpy
import tempfile
from pathlib import Path

import mne
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from cyborg.decoding.default.calibration import calibrate
from cyborg.exchange import decode as offline
from cyborg.exchange.events.table import read_event_table
from cyborg.exchange.recordings import open_recording
from cyborg.exchange.recordings.selection import eeg_channels
from cyborg.odds import Belief, near

EFFECTS = ("evoked", "induced", "none")
TRAINED_ON = (48, 192)


def predictions(prefix):
    """Yield each method's name, its training trials, and its p_correct for the later ones."""
    file, events = Path(f"{prefix}_raw.fif"), read_event_table(Path(f"{prefix}_events.tsv")).events
    channels = eeg_channels(open_recording(file))
    track, montage = channels.track, channels.montage
    for engine in ("default", "paper"):
        settings = offline.settings_for(engine, montage.rate_hz)
        cut = offline.cut_answers(track, events, montage, settings)
        for train in TRAINED_ON:
            decoded = offline.decode(cut, events, train, montage, settings)
            yield engine, train, np.array([each.p_correct for each in decoded])


def hybrid(shared, people, effects):
    tool = runpy.run_path(str(shared / "tools/make_hybrid.py"))
    files, rows = sorted((shared / "data/error-erps").glob("*.txt"))[:people], []
    with tempfile.TemporaryDirectory() as scratch:
        prefix = str(Path(scratch) / "hybrid")
        for effect in effects:
            for seed, file in enumerate(files):
                tool["write_hybrid"](file, prefix, effect, seed)
                correct = pd.read_csv(f"{prefix}_events.tsv", sep="\t").correct.to_numpy()
                for method, train, p in predictions(prefix):
                    later = correct[train:]
                    # Against the best constant, which knows the later trials' own base rate.
                    excess = np.mean((p - later) ** 2) - later.var()
                    rows.append((effect, method, train, roc_auc_score(later, p), excess))
    table = pd.DataFrame(rows, columns=["effect", "method", "train", "AUC", "Brier less base"])
    print(f"Hybrid data, means over {len(files)} people")
    print(table.groupby(["effect", "method", "train"]).mean().unstack().round(3))


def flanker(shared, own=48):
    """Only the last stage applies: the table has two amplitudes and the response time, no EEG."""
    people = []
    for _, rows in pd.read_csv(shared / "data/flanker/trials.csv").groupby("participant"):
        rows = rows.sort_values("trial")
        scores = np.column_stack([rows.fcz_0_100_uv, rows.pz_200_400_uv, np.log(rows.rt_ms)])
        people.append((scores, rows.correct.to_numpy() == 1))

    spreads = np.array([10, 10, 0.2])  # microvolts, and log milliseconds

    def fitted(scores, correct, belief, rate=0.72):
        return calibrate(scores, np.zeros(len(correct), bool), correct, belief, rate, spreads)

    vague, results = Belief.of(*[(0.5, 0, 2)] * 3), []
    alone = [fitted(*person, vague) for person in people]
    for index, (scores, correct) in enumerate(people):
        others = alone[:index] + alone[index + 1 :]
        belief = Belief.of(*map(near, np.mean([other.weights for other in others], axis=0)))
        rate = np.mean([other.base_rate for other in others])
        ours = fitted(scores[:own], correct[:own], belief, rate)
        later = ours.evidence(scores[own:], np.zeros(len(scores) - own, bool)).sum(axis=1)
        plain = np.zeros(len(later))
        if not correct[:own].all():
            filled = np.where(np.isnan(scores), np.nanmean(scores[:own], axis=0), scores)
            peer = make_pipeline(StandardScaler(), LogisticRegression())
            plain = peer.fit(filled[:own], correct[:own]).decision_function(filled[own:])
        results.append([roc_auc_score(correct[own:], each) for each in (later, plain)])
    with_prior, without = np.mean(results, axis=0)
    print(f"Real flanker data, {len(people)} people, mean AUC after {own} own trials")
    print(
        f"with the others' prior {with_prior:.3f}; logistic regression on them alone {without:.3f}"
    )


if __name__ == "__main__":
    threadpool_limits(1)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--people", type=int, default=24)
    parser.add_argument("--effects", nargs="+", choices=EFFECTS, default=EFFECTS)
    arguments = parser.parse_args()
    mne.set_log_level("ERROR")
    flanker(arguments.shared)
    hybrid(arguments.shared, arguments.people, arguments.effects)
