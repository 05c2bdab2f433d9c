"""A reference on the scalp, a labelled cap, and a stream's own scale."""

from xml.etree.ElementTree import fromstring

import numpy as np
import pytest

from cyborg.analysis.eeg.folds import against_average
from cyborg.decoding.physiology import expected_difference
from cyborg.decoding.preprocessing.binding import bind
from cyborg.decoding.trials import Trials
from cyborg.protocol.engines import Decoder
from cyborg.protocol.rig import Eeg
from cyborg.record.messages.eeg import StreamDescription
from cyborg.storage.models import Description, Prior, misfits
from cyborg.util.errors import InputError

LABELS = "FP1", "Fp2", "EEG Fz", "Cz", "Pz", "Oz", "M1", "Counter"


def bound(labels=LABELS, scales=(), **settings):
    stream = StreamDescription("Amp", "1", 500, labels, ("",) * len(labels), scales=scales)
    return bind(
        "a", Eeg(stream="Amp", rate_hz=500, cap="labelled", earlobes=(), **settings), stream
    )


def test_a_labelled_cap_has_its_scalp_sites_but_for_the_reference():
    montage = bound(reference="cz").montage
    assert montage.row_sites == ("Fp1", "Fp2", "Fz", "Pz", "Oz")
    assert (montage.reference, montage.eyes) == (("Cz",), (0, 1))
    assert bound(reference="M1").montage.reference == ()


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"labels": ("Ch1", "Ch2", "Ch3", "Ch4")}, "label them in its app"),
        ({"labels": LABELS[2:]}, "or write eyes: none"),
        ({"labels": (*LABELS, "pz")}, "several channels labelled PZ"),
        ({"reference": "nose"}, "no 10-05 site"),
        ({"scales": (0.1,) * 4 + (0.5,) * 4}, "several scaling factors"),
    ],
)
def test_a_stream_that_cannot_be_read_rightly_is_refused(given, words):
    with pytest.raises(InputError, match=words):
        bound(**given)


def test_the_expected_wave_is_what_the_amplifier_would_see():
    sites, times_s = ("Fz", "Cz", "Oz"), np.linspace(0, 0.5, 20)
    far = expected_difference((*sites, "FCz"), times_s)
    np.testing.assert_allclose(expected_difference(sites, times_s, ("FCz",)), far[:3] - far[3])


def test_maps_are_the_same_against_any_site():
    scalp = np.random.default_rng(0).normal(size=(3, 6, 8))
    for row, site in ((3, "Cz"), (4, "Pz")):
        seen = Trials.of(np.delete(scalp - scalp[:, [row]], row, axis=1))
        trials, montage = against_average(seen, bound(reference=site).montage)
        order = [montage.row_sites.index(s) for s in ("Fp1", "Fp2", "Fz", "Cz", "Pz", "Oz")]
        centred = scalp - scalp.mean(axis=1, keepdims=True)
        np.testing.assert_allclose(trials.epochs[:, order], centred, atol=1e-5)
        assert [montage.row_sites[n] for n in montage.eye_rows] == ["Fp1", "Fp2"]


def test_a_prior_serves_only_its_own_reference():
    made = {"data": "real", "sessions": (), "decoder": Decoder(), "decoded": ("",)}
    prior = Prior(Description(**made, sites=("Pz",), reference=("FCz",)), {"": object()})
    assert not list(misfits(prior, Decoder(), {"a": (("Pz",), ("FCz",))}))
    assert "against FCz" in next(misfits(prior, Decoder(), {"a": (("Pz",), ())}))


def test_a_sender_s_scale_places_and_reference_survive_being_written():
    channel = "<label>E1</label><conversion>0.5</conversion><location><X>1</X><Z>3</Z></location>"
    reference = "<reference><label>Cz</label><subtracted>Yes</subtracted></reference>"
    text = "<info><channel_count>1</channel_count><desc>{}</desc></info>"
    said = StreamDescription.of(fromstring(text.format(f"<channel>{channel}</channel>{reference}")))
    (info := fromstring(text.format(""))).find("desc").extend(said.details())
    for each in (said, StreamDescription.of(info)):
        assert (each.scales, each.places, each.reference) == ((0.5,), (("1", "", "3"),), "Cz")
