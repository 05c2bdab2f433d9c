"""The decoder against the ear, and against a site on the scalp that is stated or not.

python benchmarks/reference.py [--shared ../shared] [--tiny]

Hybrid data: a person's real EEG, with real average potentials added, or the wave that the decoder
expects.
"""

import argparse
import runpy
import tempfile
from pathlib import Path

import cyborg.cli  # noqa: F401 (limits BLAS to one thread before numpy loads)

# isort: split
import mne
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from cyborg.decoding.physiology import expected_difference
from cyborg.exchange import decode as offline
from cyborg.exchange.events.table import read_event_table
from cyborg.exchange.recordings import open_recording
from cyborg.exchange.recordings.selection import eeg_channels

SITES, TRAINED_ON = ("FCz", "Cz", "CPz"), (24, 48, 192)


def scores(file, events, reference):
    """Return the AUC of the EEG's own evidence, by the number of training trials."""
    channels = eeg_channels(open_recording(file), reference=reference)
    settings = offline.settings_for("default", channels.montage.rate_hz)
    cut, found = offline.cut_answers(channels.track, events, channels.montage, settings), {}
    for train in TRAINED_ON:
        decoded = offline.decode(cut, events, train, channels.montage, settings)
        correct = [event.correct for event in events[train:]]
        found[train] = roc_auc_score(correct, [each.eeg_evidence or 0 for each in decoded])
    return found


def add_expected_wave(prefix):
    raw = mne.io.read_raw(f"{prefix}_raw.fif", preload=True)
    rate_hz = round(raw.info["sfreq"])
    wave = 1e-6 * expected_difference(raw.ch_names, np.arange(rate_hz) / rate_hz - 0.2)
    for event in read_event_table(Path(f"{prefix}_events.tsv")).events:
        begin = round((event.onset_s + event.response_s - 0.2) * rate_hz)
        if not event.correct:
            raw[:, begin : begin + rate_hz] = raw.get_data(None, begin, begin + rate_hz) - wave
    raw.save(f"{prefix}_raw.fif", overwrite=True)


def person(prefix, sites):
    file, events = Path(f"{prefix}_raw.fif"), read_event_table(Path(f"{prefix}_events.tsv")).events
    yield {"against": "the ear"} | scores(file, events, None)
    raw, other = mne.io.read_raw(file, preload=True), Path(f"{prefix}_other_raw.fif")
    for site in sites:
        raw.copy().set_eeg_reference([site]).drop_channels(site).save(other, overwrite=True)
        yield {"against": site} | scores(other, events, site)
        yield {"against": f"{site}, not stated"} | scores(other, events, None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--tiny", action="store_true", help="Only show that this runs.")
    given, rows = parser.parse_args(), []
    mne.set_log_level("error")
    tool = runpy.run_path(str(given.shared / "tools/make_hybrid.py"))
    files = sorted((given.shared / "data/error-erps").glob("*.txt"))[: 1 if given.tiny else 24]
    with tempfile.TemporaryDirectory() as scratch:
        prefix, sites = f"{scratch}/hybrid", SITES[:1] if given.tiny else SITES
        for seed, potentials in enumerate(files):
            tool["write_hybrid"](potentials, prefix, "evoked", seed)
            rows += ({"wave": "real"} | row for row in person(prefix, sites))
            tool["write_hybrid"](potentials, prefix, "none", seed)
            add_expected_wave(prefix)
            rows += ({"wave": "expected"} | row for row in person(prefix, sites))
    print(f"Mean AUC of {len(files)} people, by training trials")
    print(pd.DataFrame(rows).groupby(["wave", "against"], sort=False).mean().round(3))
