"""The benchmark's first seeds. `python -m benchmarks.explain_accuracy` measures the rates themselves."""

from benchmarks.explain_accuracy import COIN, HALF, ONE, TWO, measure


def test_one_cause_among_200_is_named_in_few_calls():
    figures = measure(ONE, 10)
    assert figures.named >= 0.9
    assert figures.calls <= 80


def test_two_causes_that_only_work_together_are_both_named():
    assert measure(TWO, 10).named >= 0.8


def test_a_cause_of_half_of_the_decisions_is_named():
    assert measure(HALF, 8).named >= 0.75


def test_noise_is_not_blamed_on_the_compaction():
    assert measure(COIN, 20).blamed <= 0.05
