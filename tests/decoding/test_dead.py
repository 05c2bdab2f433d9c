"""What is taken for dead EEG, and what becomes of its epochs."""

from dataclasses import replace

import mne
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyborg.decoding.health.dead import block_size, commonest_cause, dead_causes
from cyborg.decoding.preprocessing.epochs import Epoch, Epocher
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.protocol.engines import Decoder
from cyborg.record.messages.results import Confidence, Model
from tests.decoding.test_seat import EAGER, RATE, Lab, scene_at, weights
from tests.support import DEATHS, of_kind

CZ, EARLOBE = 48, 65
USUAL = Montage(RATE, (), (), ())


@pytest.fixture(scope="module")
def lab():
    return Lab(24)


def damaged(lab, death, begin_s, end_s, columns=slice(1, None)):
    samples, span = (
        lab.eeg.samples.copy(),
        slice(*(round((s - 100) * RATE) for s in (begin_s, end_s))),
    )
    samples[span, columns] = DEATHS[death](samples[span, columns])
    return replace(lab.eeg, samples=samples)


def cut(lab, eeg, size=RATE):
    epocher, out = Epocher(lab.binding.montage, Decoder()), []
    for trial in range(1, 9):
        epocher.scene(trial, scene_at(trial))
        epocher.click(trial, scene_at(trial) + 0.6)
    for index in range(0, 20 * RATE, size):
        out += epocher.push(eeg.samples[index : index + size], eeg.stamps[index : index + size])
    return {epoch.trial: epoch for epoch in of_kind(out, Epoch)}


@pytest.mark.parametrize("death", DEATHS)
def test_each_way_of_dying_is_named(lab, death):
    samples = DEATHS[death](lab.eeg.samples[:RATE, 1:65]).T
    assert commonest_cause(dead_causes(samples, block_size(RATE), USUAL)) == death


@pytest.mark.parametrize("death", DEATHS)
@pytest.mark.parametrize("settings", [EAGER, Decoder()], ids=["paper", "default"])
def test_dead_epochs_are_neither_decoded_nor_learnt_from_and_later_ones_are(lab, death, settings):
    eeg = damaged(lab, death, scene_at(15) - 0.5, scene_at(17) + 1)
    said = lab.run(lab.markers(), lab.chunks(64, eeg=eeg), settings=settings)
    confidences = {each.trial: each for each in of_kind(said, Confidence)}
    statuses = [confidences[trial].status for trial in range(14, 20)]
    assert statuses == ["decoded", "dead_eeg", "dead_eeg", "dead_eeg", "decoded", "decoded"]
    assert (confidences[16].weight, confidences[16].eeg_evidence) == (0.72, None)
    assert of_kind(said, Model)[-1].trials == (*range(1, 15), *range(18, 25))


@given(
    death=st.sampled_from(list(DEATHS)),
    begin_s=st.floats(101, 112),
    length_s=st.floats(0.3, 4),
    size=st.integers(5, 3 * RATE),
    columns=st.sampled_from([slice(1, None), [CZ], [EARLOBE], [1, 2, 3]]),
)
def test_no_death_rings_into_later_epochs_and_chunks_change_nothing(
    lab, death, begin_s, length_s, size, columns
):
    eeg = damaged(lab, death, begin_s, begin_s + length_s, columns)
    epochs, again, whole = cut(lab, eeg), cut(lab, eeg, size), cut(lab, lab.eeg)
    assert list(epochs) == list(again) == list(range(1, 9))
    for trial, epoch in epochs.items():
        assert epoch.dead == again[trial].dead
        np.testing.assert_array_equal(epoch.data, again[trial].data)
        if scene_at(trial) + 1.2 < begin_s:
            np.testing.assert_array_equal(epoch.data, whole[trial].data)
        elif scene_at(trial) - 0.8 > begin_s + length_s:
            # An offset of 25 mV that came through the high-pass would be thousands of microvolts.
            assert not epoch.dead and np.abs(epoch.data - whole[trial].data).max() < 150


@pytest.mark.parametrize("death", ["railed", "flat", "not a number"])
@pytest.mark.parametrize(("name", "column"), [("Cz", CZ), ("EX1", EARLOBE)])
def test_one_dead_channel_is_left_out_whatever_it_holds(lab, death, name, column):
    def run(death):
        eeg = damaged(lab, death, scene_at(15) - 0.8, 200, [column])
        return lab.run(lab.markers(), lab.chunks(64, eeg=eeg), settings=Decoder())

    later = of_kind(said := run(death), Confidence)[14:]
    assert {(each.status, each.dead) for each in later} == {("decoded", (name,))}
    assert weights(said) == weights(run("swinging by over 20 mV"))


def test_real_eeg_is_alive_but_for_the_zeros_that_pad_its_file(shared_data):
    for file in ("formats/biosemi64_2048hz.bdf", "formats/biosemi16_triggers.bdf"):
        raw = mne.io.read_raw(shared_data / file, verbose="error")
        assert not dead_causes(
            raw.get_data("eeg") * 1e6, block_size(raw.info["sfreq"]), USUAL
        ).any()
    for file in sorted((shared_data / "eeg-background").glob("*.edf")):
        microvolts = mne.io.read_raw(file, verbose="error").get_data() * 1e6
        padding = np.flatnonzero(microvolts.any(axis=0))[-1] // block_size(160)
        assert not dead_causes(microvolts, block_size(160), USUAL)[:, :padding].any()
