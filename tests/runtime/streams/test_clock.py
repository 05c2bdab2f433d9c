import numpy as np
import pytest

from cyborg.runtime.streams.clock import ClockFit


def probes(offset_at, rng, seconds):
    """Each has the quickest ways of 12 round trips, which take 0 to 40 ms either way."""
    for time in seconds:
        there, back = rng.uniform(0, 0.04, (12, 2)).min(axis=0)
        yield time, offset_at(time) + (there - back) / 2, there + back


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("drift", [0, 1e-4, -5e-5])
def test_a_drifting_clock_is_followed_closely_despite_jitter(seed, drift):
    fit, errors, single = ClockFit(), [], []

    def offset_at(time):
        return 86_400 + drift * time

    for time, offset_s, trip_s in probes(
        offset_at, np.random.default_rng(seed), np.arange(300) / 2
    ):
        fit.add(time, offset_s, trip_s)
        if fit.settled:
            errors.append(abs(fit.offset_at(time) - offset_at(time)))
            single.append(abs(offset_s - offset_at(time)))
    assert len(errors) > 230 and max(errors) < 0.0015 and max(errors[50:]) < 0.001 < max(single) / 3


def test_a_clock_that_jumps_is_measured_anew():
    fit = ClockFit()
    for time, offset_s in enumerate([5.0, 5.0, 5.0, -300.0]):
        fit.add(time, offset_s, 0.0004)
    assert fit.settled and fit.offset_at(4) == pytest.approx(-300, abs=0.0003)
