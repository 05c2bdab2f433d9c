import math
from itertools import combinations

import numpy as np
import pytest

from cyborg.decoding import engines
from cyborg.decoding.preprocessing.epochs import Epocher
from cyborg.decoding.trials import Trials
from cyborg.experiment.screens import Screen, Tile
from cyborg.odds import auc
from cyborg.protocol.engines import Decoder
from cyborg.protocol.schedule import Item
from cyborg.protocol.simulation import Simulation
from cyborg.simulation.behaviour import chance_right, viewing_ms
from cyborg.simulation.device import SimulatedDevice
from cyborg.simulation.people import SimulatedPerson
from tests.support import protocol_with, simulated_eeg


def test_people_have_the_published_accuracy_spread_and_disagreement():
    people = [SimulatedPerson(Simulation(), seed, "a") for seed in range(600)]
    accuracy = [0.25 * each.sensitivity + 0.75 * each.specificity for each in people]
    assert (np.mean(accuracy), np.std(accuracy)) == pytest.approx((0.723, 0.12), abs=0.015)

    items = [Item(image="", scene=str(n), target="", present=n % 4 == 0) for n in range(48)]
    votes = np.array(
        [
            [[person.answer(n, item).present for n, item in enumerate(items)] for person in group]
            for group in (
                [SimulatedPerson(Simulation(), seed, s) for s in "abcde"] for seed in range(60)
            )
        ]
    )
    assert votes[..., ::4].mean() == pytest.approx(0.569, abs=0.03)
    differing = [np.mean(votes[:, a] != votes[:, b]) for a, b in combinations(range(5), 2)]
    assert np.mean(differing) == pytest.approx(0.307, abs=0.025)  # 0.385 if independent


def test_longer_viewing_helps_up_to_a_ceiling():
    chances = chance_right(Simulation(), 0.774, [50, 300, 1000, 1e6, math.inf])
    assert (np.diff(chances) > 0).all()
    assert chances[[1, 3, 4]] == pytest.approx([0.774, 0.926, 0.926], abs=1e-3)
    item = Item(image="a", scene="a", target="", present=True)
    twice = ["scene", {"scene": {"image": "mask"}}, "scene", "answer"]
    for steps, ms in ((twice, 600), ([{"scene": {"until": "answer"}}, "answer"], math.inf)):
        assert viewing_ms(protocol_with(trial={"steps": steps}).timeline(), item) == ms


def test_difficulty_and_a_condition_s_effect_change_accuracy():
    settings = Simulation(specificity_sd=0, effects={"informed": 0.1})
    person = SimulatedPerson(settings, 0, "a")

    def accuracy(cell, condition=None):
        known = {"image": "", "target": "", "present": False, "extra": {"Difficulty": cell}}
        said = (person.answer(n, Item(scene=str(n), **known), condition) for n in range(800))
        return np.mean([not each.present for each in said])

    assert accuracy("2") + 0.05 < accuracy("hard") == accuracy("0") < accuracy("-1") - 0.05
    assert accuracy("0", "informed") - accuracy("0") == pytest.approx(0.1, abs=0.025)


def test_the_effect_of_an_unknown_condition_is_refused():
    with pytest.raises(ValueError, match="there is no condition informd; name one of informed"):
        protocol_with(conditions=[{"name": "informed"}], simulation={"effects": {"informd": 0.1}})


@pytest.mark.parametrize(("others", "share"), [([0], 0.3), ([0, 0, 1], 0.3), ([0, 1], 0), ([1], 0)])
def test_people_give_way_to_most_of_their_screen_at_the_stated_rate(others, share):
    protocol = protocol_with(simulation={"follows_advice_share": 0.3})
    device = SimulatedDevice(SimulatedPerson(protocol.simulation, 0, "a"), protocol, None)

    def says_present(**screen):
        device.see(Screen("target", wants_click=True, **screen), 0)
        return device.poll(60)[0].button == "left"

    switches = []
    for trial in range(1, 501):
        first = says_present(trial=trial)
        tiles = [Tile("", "", first == agrees, None, None, "person", False) for agrees in others]
        switches.append(says_present(trial=trial, stage=2, tiles=tuple(tiles)) != first)
    assert np.mean(switches) == pytest.approx(share, rel=0.15)


def test_the_stream_is_what_biosemi_s_app_sends():
    binding, chunk = simulated_eeg(8, blinks_per_minute=60)
    stream, scalp = binding.stream, chunk.samples[:, 1:65].astype(float)
    assert (stream.name, stream.rate_hz, set(stream.units)) == ("BioSemi", 2048, {"microvolts"})
    assert [stream.labels[n] for n in (0, 1, 33, 65, 72)] == ["Trig1", "A1", "B1", "EX1", "EX8"]
    assert set(chunk.samples[:, 0]) == {-8_191_999}
    assert 15_000 < np.abs(scalp.mean(axis=0)).max() < 26_000
    assert np.diff(chunk.stamps).min() < -0.005
    spectrum = np.abs(np.fft.rfft(scalp[:, 40]))
    assert np.fft.rfftfreq(len(scalp), 1 / 2048)[1:][spectrum[1:].argmax()] == pytest.approx(
        50, 0.01
    )
    forehead, back = np.ptp(scalp[:, 0]), np.ptp(scalp[:, 28])
    assert forehead > back + 50


def error_potentials(size_uv, seed=0):
    """Return (errors, 64 Hz) at FCz, from the click on."""
    clicks = 101.0 + np.arange(40)
    wrong, right = (
        simulated_eeg(42, each, 256, seed, error_potential_uv=size_uv)[1] for each in (clicks, [])
    )
    return (wrong.samples - right.samples)[256 : 41 * 256, 47].reshape(40, 64, 4).mean(axis=2)


def test_errors_add_a_potential_of_the_size_asked_for_which_varies_from_one_to_the_next():
    assert not error_potentials(0).any()
    troughs, when = (pick(error_potentials(20)[:, :32], axis=1) for pick in (np.min, np.argmin))
    assert -24 < troughs.mean() < -14 and 0.3 < troughs.std() / -troughs.mean() < 0.7
    assert 0.06 < np.median(when) / 64 < 0.13 and when.std() / 64 > 0.02


@pytest.mark.slow
def test_the_default_decoder_does_no_better_on_the_default_heads_than_a_lab_may_expect():
    aucs = []
    for seed in range(4):
        correct, onsets = np.random.default_rng(seed).random(288) < 0.72, 101 + 1.6 * np.arange(288)
        binding, eeg = simulated_eeg(464, onsets[~correct] + 0.6, 128, seed)
        epocher, cut = Epocher(binding.montage, Decoder()), []
        for trial, onset in enumerate(onsets):
            epocher.scene(trial, onset)
            epocher.click(trial, onset + 0.6)
            part = slice(round((onset - 100.2) * 128) * bool(trial), round((onset - 98.6) * 128))
            cut += [each.data for each in epocher.push(eeg.samples[part], eeg.stamps[part])]
        trials = Trials.of(cut)
        model = engines.fit(trials[:144], correct[:144], binding.montage, Decoder())
        aucs.append(auc(model.judge(trials[144:]).eeg_evidence, correct[144:]))
    assert 0.64 < np.mean(aucs) < 0.78
