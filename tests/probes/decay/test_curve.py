from math import comb

import pytest

from benchmarks.decay_coverage import CURVES, SMOOTH, covered, curves, experiment, recorded, safe
from probes.decay.curve import Curve, crossing

DEPTHS = [5, 10, 13, 16, 20, 25]


def cells(passes, n):
    pairs = zip(DEPTHS, passes, strict=False)
    return Curve(
        (depth * 1000 + trial, depth, trial < passed) for depth, passed in pairs for trial in range(n)
    )


def test_the_papers_mistral_curve():
    curve = cells([37, 32, 22, 23, 18, 12], 60)
    assert crossing(curve.places, curve.passes / curve.counts, 0.5) == pytest.approx(10.6)
    assert curve.crossing(0.5) == ("crosses", pytest.approx(10.63, abs=0.005))


def test_the_papers_qwen_curve_starts_below():
    curve = cells([21, 13, 13, 10, 7, 5], 60)
    assert (curve.crossing(0.5), curve.certified(0.5)) == (("below_at_start", None), None)


def test_a_curve_that_stays_high_is_not_extrapolated():
    curve = cells([30, 30, 30, 29, 30, 29], 30)
    assert (curve.crossing(0.5), curve.certified(0.5)) == (("not_reached", None), 25)
    assert curve.certified(0.9) == 13


def test_resamples_that_never_cross_leave_the_interval_open():
    low, high = cells([30, 28, 25, 22, 18, 14], 30).interval(0.5)
    assert 16 < low < 25
    assert high is None


def test_one_long_session_does_not_set_the_depth():
    curve = Curve([*((session, 1, True) for session in range(30)), (0, 2, False), (0, 3, False)])
    assert (curve.crossing(0.5), curve.certified(0.5)) == (("too_little_data", None), 1)


@pytest.mark.parametrize("design", [recorded, experiment])
def test_the_interval_covers_the_truth_on_smooth_curves(design):
    runs = [covered(curve, truth) for truth in SMOOTH.values() for curve in curves(truth, design, 40)]
    assert sum(runs) >= 0.9 * len(runs)


@pytest.mark.parametrize("design", [recorded, experiment])
@pytest.mark.parametrize("name", [*SMOOTH, "cliff"])
def test_the_certified_depth_is_safe_in_simulation(design, name):
    drawn = curves(CURVES[name], design, 100)
    assert sum(safe(curve, CURVES[name], 0.5) for curve in drawn) >= 0.95 * len(drawn)
    assert sum(curve.certified(0.5) is not None for curve in drawn) >= 0.5 * len(drawn)


@pytest.mark.parametrize("n", [10, 30, 40, 60])
def test_the_certified_depth_is_safe_in_the_worst_case(n):
    """At the threshold itself the error is too near 5% to simulate, so every outcome is counted."""
    wrongly_certified = [
        passes for passes in range(n + 1) if cells([n, passes], n).certified(0.5) == DEPTHS[1]
    ]
    assert 0.005 < sum(comb(n, passes) for passes in wrongly_certified) / 2**n <= 0.05
