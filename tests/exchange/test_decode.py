"""`decode`, on one simulated BioSemi recording saved in several ways."""

import csv
import re
from dataclasses import replace

import mne
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from cyborg.protocol.rig import cap_labels
from cyborg.storage.xdf.writer import XdfWriter
from tests.support import DEATHS, cyborg, simulated_eeg

CORRECT = np.random.default_rng(0).random(90) < 0.7
ONSETS = 2 + 2.0 * np.arange(90)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording")
    binding, eeg = simulated_eeg(184, 100.6 + ONSETS[~CORRECT], 250, error_potential_uv=200)
    stamps = 100 + np.arange(len(eeg.stamps)) / 250
    for name, factor in (("a.xdf", 1), ("volts.xdf", 1e-6)):
        writer = XdfWriter(folder / name, {}, 100)
        stream = writer.add_eeg_stream(replace(binding.stream, stand_in=False))
        writer.write_offset(stream, 100, 0)
        writer.write_samples(stream, eeg.samples * factor, stamps)
        writer.close(300)
    sites = {label: site for site, label in cap_labels("biosemi64").items()}
    names = [sites.get(label, label) for label in binding.stream.labels]
    info = mne.create_info(names, 250, ["stim"] + ["eeg"] * 72)
    raw = mne.io.RawArray(eeg.samples.T.astype(float) * 1e-6, info, verbose="error")
    raw.save(folder / "a_raw.fif", fmt="double", verbose="error")
    rows = [f"{onset}\t0.6\t{int(right)}" for onset, right in zip(ONSETS, CORRECT, strict=True)]
    rows[70] = f"{ONSETS[70]}\tn/a\tn/a"
    (folder / "events.tsv").write_text("\n".join(["onset\tresponse_time\tcorrect", *rows]))
    return folder


def decode(folder, recording, *options, events="events.tsv", status=0):
    arguments = "--events", folder / events, "--train", 50, "--out", folder / "out.csv"
    output = cyborg("decode", folder / recording, *arguments, *options, status=status)
    if status:
        return output
    with (folder / "out.csv").open() as file:
        return output, list(csv.DictReader(file))


def auc_in(output):
    return float(re.search(r"AUC ([\d.]+);", output)[1])


def chances(rows):
    return [float(row["p_correct"]) for row in rows]


@pytest.mark.parametrize("decoder", ["default", "paper"])
def test_xdf_and_fif_give_the_same_confidences_for_each_later_trial(folder, decoder):
    output, rows = decode(folder, "a.xdf", "--decoder", decoder)
    assert "64 at known sites; reference EX1, EX2; eyes A1, B2" in output
    assert [row["trial"] for row in rows] == [str(n) for n in range(51, 91)]
    assert [row["trial"] for row in rows if row["status"] != "decoded"] == ["71"]
    assert roc_auc_score(CORRECT[50:], chances(rows)) > 0.85
    again = decode(folder, "a_raw.fif", "--decoder", decoder)[1]
    assert chances(again) == pytest.approx(chances(rows), abs=1e-4)


def test_later_labels_change_no_confidence(folder):
    header, *rows = (folder / "events.tsv").read_text().splitlines()
    flipped = [row[:-1] + {"0": "1", "1": "0"}.get(row[-1], row[-1]) for row in rows[50:]]
    lines = [line.replace("\t", ";").replace(".", ",") for line in (header, *flipped, *rows[:50])]
    (folder / "other.csv").write_text("\n".join(lines))
    assert chances(decode(folder, "a.xdf", events="other.csv")[1]) == chances(
        decode(folder, "a.xdf")[1]
    )


def test_microvolts_that_mne_takes_for_volts_are_refused_with_a_remedy_that_works(folder):
    raw = mne.io.read_raw(folder / "a_raw.fif", preload=True, verbose="error")
    raw.apply_function(lambda volts: volts * 1e6).save(folder / "large_raw.fif", verbose="error")
    assert "add --unit microvolts" in decode(folder, "large_raw.fif", status=2)
    assert auc_in(decode(folder, "large_raw.fif", "--unit", "microvolts")[0]) > 0.95


@pytest.mark.parametrize("death", ["railed", "not a number", "too faint for EEG"])
def test_dead_spells_are_told_and_marked_even_in_the_middle_of_the_file(folder, death):
    raw = mne.io.read_raw(folder / "a_raw.fif", verbose="error")
    samples = raw.get_data().T * 1e6
    for begin_s, end_s in ((74.8, 109.2), (140.8, 145.2)):
        spell = slice(round(250 * begin_s), round(250 * end_s))
        samples[spell] = DEATHS[death](samples[spell])
    samples[:, raw.ch_names.index("Cz")] = 0
    damaged = mne.io.RawArray(samples.T * 1e-6, raw.info, verbose="error")
    damaged.save(folder / "dead_raw.fif", fmt="double", overwrite=True, verbose="error")
    output, rows = decode(folder, "dead_raw.fif")
    dead = [int(row["trial"]) for row in rows if row["status"] == "dead_eeg"]
    assert dead == [51, 52, 53, 54, 70, 72]
    assert auc_in(output) > 0.9
    assert "From trial 37 (74.0 s) to trial 54 (108.0 s)" in output and "Cz in 69 of 69" in output


def test_volts_that_are_called_microvolts_are_named(folder):
    assert "really volts" in decode(folder, "volts.xdf", status=2)
    assert auc_in(decode(folder, "volts.xdf", "--unit", "volts")[0]) > 0.95


@pytest.mark.parametrize(
    ("onset_s", "response_s", "cause"),
    [(2000, 0.6, "past the recording's end"), (2, 600, "seconds")],
)
def test_events_in_milliseconds_are_refused(folder, onset_s, response_s, cause):
    rows = [f"{onset_s * n},{response_s},1" for n in range(1, 60)]
    (folder / "ms.csv").write_text("\n".join(["onset,response_time,correct", *rows]))
    assert cause in decode(folder, "a.xdf", events="ms.csv", status=2)


def test_a_column_of_ratings_is_learnt_unless_a_hand_moves_within_the_epoch(folder):
    # The recording's potentials come 0.6 s after these onsets, on the trials that are rated low.
    for name, response_s in (("delayed.tsv", 1.8), ("hasty.tsv", 0.6)):
        rows = (
            f"{onset + 0.4}\t{response_s}\t{number % 3 > 0:d}\t{4 if high else 1}"
            for number, (onset, high) in enumerate(zip(ONSETS, CORRECT, strict=True))
        )
        (folder / name).write_text("\n".join(["onset\tresponse_time\tcorrect\tSure", *rows]))
    output, rows = decode(folder, "a.xdf", "--column", "rating=sure", events="delayed.tsv")
    assert roc_auc_score(CORRECT[50:], [float(row["rating_evidence"]) for row in rows]) > 0.85
    assert "High against low ratings" in output and max(chances(rows)) < 0.85
    refused = decode(folder, "a.xdf", "--column", "rating=sure", events="hasty.tsv", status=2)
    assert "a hand moves" in refused
