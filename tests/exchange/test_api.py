import os
import re
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cyborg
from cyborg.decoding.preprocessing.filtering import delay_s
from cyborg.storage.eeg import recorded_eeg
from cyborg.storage.folder import SessionFolder

DOCS = Path(__file__).parents[2] / "docs/how-to/python.md"


@pytest.fixture(scope="module")
def session(simulated):
    return cyborg.open_session(str(simulated))


def test_importing_the_package_or_the_command_loads_nothing_heavy():
    heavy = "{'numpy', 'pandas', 'mne', 'sklearn', 'pydantic'}"
    code = f"import sys, cyborg, cyborg.cli.app; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
    assert all(getattr(cyborg, name).__name__ == name for name in dir(cyborg))
    assert (files("cyborg") / "py.typed").is_file()


@pytest.mark.parametrize("name", ["trials", "practice", "decisions"])
def test_tables_equal_those_in_the_folder(session, name):
    on_disk = pd.read_csv(session.path / f"{name}.tsv", sep="\t", dtype={"block": str})
    own = getattr(session, name).replace("", np.nan)
    pd.testing.assert_frame_equal(own, on_disk, check_dtype=False, atol=1e-6)


def test_raw_reads_any_span_in_volts(session):
    chunks = recorded_eeg(SessionFolder.open(session.path), "booth-pc-2")
    volts = np.vstack([chunk.samples for chunk in chunks]).T.astype(float) * 1e-6
    raw = session.raw("SIM02")
    assert not raw.preload and raw.n_times == volts.shape[1]
    np.testing.assert_allclose(raw.get_data(["Cz", "Fp1"], 1001, 1777), volts[[48, 1], 1001:1777])
    np.testing.assert_allclose(raw.copy().crop(2).load_data().get_data()[1:], volts[1:, 512:])


def test_epochs_keep_their_trials_when_the_raw_is_cropped_and_resampled(session):
    whole = session.epochs("sim01", lock="scene")
    assert list(whole.metadata["trial"]) == list(range(1, 15))
    raw = session.raw("sim01").crop(whole.events[4, 0] / 256 - 0.5).load_data().resample(128)
    part = session.epochs("sim01", lock="scene", raw=raw)
    assert list(part.metadata["trial"]) == list(range(6, 15))
    np.testing.assert_allclose(part.events[:, 0], whole.events[5:, 0] / 2, atol=1)


def test_a_decoder_fitted_on_the_decoders_epochs_gives_the_live_confidence(session):
    epochs = session.decoder_epochs("sim01")
    trials, table = cyborg.decoder_input(epochs), epochs.metadata
    start_s = -1 - delay_s(session.protocol.decoder)
    assert epochs.tmin == pytest.approx(start_s, abs=0.5 / 64)
    decoder = cyborg.DefaultDecoder(epochs.ch_names, start_s=start_s)
    decoder.fit(trials[:13], table["correct"][:13])
    assert decoder.predict_proba(trials[13:])[0, 1] == pytest.approx(table["confidence"][13], 1e-4)


def test_groups_of_a_frame_equal_those_of_its_file(tmp_path):
    votes = pd.DataFrame(
        {
            "Participant": np.repeat([1, 2, 3], 4),
            "trial": np.tile([1.0, 2.0, 3.0, 4.0], 3),
            "truth": [True, True, False, False] * 3,
            "vote": [1, 1, 0, 0, 0, 1, 1, 0, 0, 1, 0, np.nan],
            "p_correct": [0.9] * 4 + [0.3] * 8,
        }
    )
    votes.to_csv(tmp_path / "votes.csv", index=False)
    scores, from_file = map(cyborg.evaluate_groups, (votes.iloc[::-1], tmp_path / "votes.csv"))
    pd.testing.assert_frame_equal(scores[: len(from_file)], from_file)
    accuracy = scores.set_index(["rule", "size"])["accuracy"]
    assert accuracy["majority", 1] == pytest.approx(8.5 / 12)
    assert (accuracy["majority", 3], accuracy["bci", 3]) == (0.75, 1.0)
    with pytest.raises(cyborg.InputError, match=r"row 4: trial 1\.0 has another truth in row 0"):
        cyborg.evaluate_groups(votes.assign(truth=votes["truth"] & (votes.index != 4)))
    with pytest.raises(cyborg.InputError, match="mix real and simulated"):
        cyborg.evaluate_groups(votes.assign(data=["real", "simulated"] * 6))


def test_what_a_session_lacks_is_named(session):
    with pytest.raises(cyborg.InputError, match="no EEG of sim03"):
        session.epochs("sim03")
    with pytest.raises(cyborg.InputError, match="there are sim01, sim02, sim03"):
        session.raw("p9")


def test_the_manuals_examples_run(own_copy, monkeypatch):
    monkeypatch.chdir(own_copy.parent)
    own_copy.rename("my-session")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL)), names)
    assert set(names["groups"]["rule"]) == {"majority", "reported", "bayes", "bci"}
    assert names["wrong"].nave == (names["epochs"].metadata["correct"] == 0).sum() > 0
    assert ((names["p_correct"] > 0) & (names["p_correct"] < 1)).all()


def test_importing_it_leaves_a_scripts_own_threads_alone():
    clean = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    script = (
        "import os, cyborg; cyborg.open_session; print(any('NUM_THR' in n for n in os.environ))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], env=clean).strip() == b"False"
