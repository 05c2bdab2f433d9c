from dataclasses import replace

import pytest

from cyborg.decoding.preprocessing.binding import bind, bind_all
from cyborg.protocol.rig import Eeg, Seat, cap_labels
from cyborg.record.messages.eeg import StreamDescription
from cyborg.util.errors import InputError

CAP = cap_labels("biosemi64")
LABELS = ("Trig1", *CAP.values(), "EX1", "EX2")


def stream(labels=LABELS, **changes):
    units = ("microvolts",) * len(labels)
    return replace(StreamDescription("BioSemi", "pc", 2048, tuple(labels), units), **changes)


@pytest.mark.parametrize(
    ("found", "eeg", "cause"),
    [
        (stream([*LABELS[:33], "EX1", "EX2"]), {}, "lacks 32 of the 64 electrodes (B1, B2"),
        (stream(LABELS[:-2]), {}, "lacks 2 of the 2 earlobe channels"),
        (stream(), {"eyes": ["EX3"]}, "eye channels (EX3)"),
        (stream(), {"earlobes": ["A1", "A2"]}, "A1 is already an electrode"),
        (stream(rate_hz=512), {}, "turn off resampling"),
        (stream(), {"box": 2}, "has no boxes"),
        (stream([f"{label}_Box1" for label in LABELS]), {}, "has boxes 1"),
        (stream([*LABELS, "a7"]), {}, "several channels labelled A7"),
        (stream(), {"source_id": "other"}, "streams seen: BioSemi (source_id pc"),
    ],
)
def test_a_stream_that_does_not_fit_is_refused_by_name(found, eeg, cause):
    with pytest.raises(InputError) as caught:
        bind_all([Seat(name="left", eeg=eeg)], [found])
    assert str(caught.value).startswith("left: ") and cause in str(caught.value)


def test_under_10_20_names_a1_and_a2_are_the_earlobes():
    montage = bind("a", Eeg(earlobes=["A1", "A2"]), stream(["A1", "A2", *CAP])).montage
    assert (montage.earlobes, montage.scalp) == ((0, 1), tuple(range(2, 66)))
    assert montage.eyes == (2, 35)


def test_another_amplifier_is_mapped_by_the_rig():
    channels = {"fp1": "Ch4", "fp2": "Ch3", "cz": "Ch2", "pz": "Ch1"}
    eeg = Eeg(cap="custom", channels=channels, earlobes=[])
    montage = bind("a", eeg, stream(["Ch1", "Ch2", "Ch3", "Ch4"])).montage
    assert (montage.scalp, montage.eyes) == ((3, 2, 1, 0), (3, 2))
