import random

import pytest

from benchmarks.gate_simulation import CASES, run_once, simulate
from probes.verdict import Evidence, Pair, sample_exactly, sample_until_verdict


def after(pair, sweeps, points=1):
    evidence = Evidence(["a"] * points)
    sample_exactly(evidence, lambda wanted: [pair] * len(wanted), sweeps)
    return evidence


@pytest.mark.parametrize("truth", CASES)
def test_the_mixed_suite_meets_its_targets(truth):
    figures = simulate(CASES[truth], runs=200)
    assert CASES[truth].meets(figures), figures


@pytest.mark.parametrize("odds", [(0.97, 0.03), (0.5, 0.5), (0.1,) * 10])
def test_one_noisy_point_rarely_raises_a_false_alarm(odds):
    chance = random.Random(1)
    assert sum(run_once(chance, [odds], [0]).verdict == "fail" for _ in range(200)) <= 10


def test_a_flip_takes_five_pairs_and_a_pass_31():
    assert [after(Pair("a", "b"), n).verdict for n in (4, 5)] == ["inconclusive", "fail"]
    assert [after(Pair("a", "a"), n).verdict for n in (30, 31)] == ["inconclusive", "pass"]


def test_a_pass_takes_five_sweeps_however_many_points():
    assert [after(Pair("a", "a"), n, points=50).verdict for n in (4, 5)] == ["inconclusive", "pass"]


@pytest.mark.parametrize("pair", [None, Pair("a", None), Pair(None, None), Pair("b", "b")])
def test_errors_undecided_samples_and_an_unrepeated_reference_settle_nothing(pair):
    evidence = after(pair, 100)
    assert (evidence.verdict, evidence.for_fail.peak, evidence.points[0].peak) == ("inconclusive", 1, 1)


def test_a_sweep_that_was_cut_short_is_not_read():
    evidence = Evidence(["a"] * 3)
    sample_until_verdict(evidence, lambda wanted: [Pair("a", "a")] * 2, 100)
    assert (evidence.sweeps, evidence.for_pass.peak) == (0, 1)


def test_chased_pairs_stay_out_of_the_pooled_evidence():
    evidence = Evidence(["a"] * 4)
    sample_until_verdict(evidence, lambda wanted: [Pair("a", "b" if at == 2 else "a") for at in wanted], 100)
    assert (evidence.changed, evidence.sweeps, evidence.retention) == ([2], 1, 0.75)


def test_a_long_run_stays_finite():
    assert after(Pair("a", "b"), 3000).points[0].e < float("inf")
