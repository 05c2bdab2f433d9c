import numpy as np
import pytest
import pyxdf

from cyborg.exchange.recordings import open_recording
from cyborg.record.messages.eeg import StreamDescription
from cyborg.storage.xdf.reader import check_integrity, read_eeg, read_texts
from cyborg.storage.xdf.writer import XdfWriter

SAMPLES = np.random.default_rng(0).normal(size=(600, 2)).astype(np.float32)
STAMPS = 50 + np.arange(600) / 100
TEXTS = [f"<é {second}>" for second in range(6)]


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "a.xdf"
    writer = XdfWriter(path, {"data": "simulated"}, 50)
    eeg = writer.add_eeg_stream(StreamDescription("Amp", "pc", 100, ("A1", "<&>"), ("uV", "uV")))
    markers = writer.add_text_stream("markers", "Markers", 50)
    for second, text in enumerate(TEXTS):
        part = slice(100 * second, 100 * second + 100)
        writer.write_offset(eeg, 50 + second, 2.0)
        writer.write_samples(eeg, SAMPLES[part], STAMPS[part])
        writer.write_text(markers, text, 52 + second)
        writer.seal(52 + second)
    writer.close(60)
    return path


def test_pyxdf_reads_what_was_written(file):
    streams, header = pyxdf.load_xdf(file, dejitter_timestamps=False)
    _, eeg, markers = streams
    assert header["info"]["data"] == ["simulated"]
    np.testing.assert_array_equal(eeg["time_series"], SAMPLES)
    np.testing.assert_allclose(eeg["time_stamps"], STAMPS + 2, rtol=0, atol=1e-6)
    assert eeg["info"]["desc"][0]["channels"][0]["channel"][1]["label"] == ["<&>"]
    assert markers["time_series"] == [[text] for text in TEXTS]


def test_our_reader_reads_it_too_and_finds_it_whole(file):
    chunks = list(read_eeg(file, "a", batch_s=2))
    np.testing.assert_array_equal(np.vstack([chunk.samples for chunk in chunks]), SAMPLES)
    assert {chunk.offset_s for chunk in chunks} == {2.0}
    assert [text.decode() for text in read_texts(file)] == TEXTS
    found = check_integrity(file)
    assert (found.altered, found.unfinished) == (None, None)


def test_a_file_cut_at_any_byte_gives_every_whole_chunk_and_states_the_loss(file):
    whole, counts = file.read_bytes(), []
    for size in range(0, len(whole), 7):
        file.write_bytes(whole[:size])
        assert "incomplete" in check_integrity(file).unfinished
        counts.append(sum(len(chunk.stamps) for chunk in read_eeg(file, "a")))
    assert counts == sorted(counts) and set(counts) == set(range(0, 601, 100))


def test_play_opens_a_file_that_was_cut_short(file):
    file.write_bytes(file.read_bytes()[:6000])
    recording = open_recording(file)
    assert "cut short" in recording.loss
    assert [len(t.times) for t in recording.tracks if t.description.name == "Amp"] == [200]


def test_zeros_or_one_changed_bit_anywhere_are_never_reported_as_whole(file):
    whole = file.read_bytes()
    last_checksum = whole.rindex(b'"sha256"') - 30
    for place in range(0, last_checksum, 41):
        for patch in (bytes([whole[place] ^ 1]), bytes(4096)):
            file.write_bytes(whole[:place] + patch + whole[place + len(patch) :])
            found = check_integrity(file)
            assert found.altered or found.unfinished, place


def test_an_existing_file_is_never_opened(file):
    with pytest.raises(FileExistsError):
        XdfWriter(file, {}, 0)
