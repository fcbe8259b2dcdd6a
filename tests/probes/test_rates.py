import pytest

from probes.experiment.effects import semantic_share
from probes.rates import (
    clustered_wilson,
    difference,
    lower_bound,
    mantel_haenszel,
    mcnemar,
    sign_test,
    wilson,
)

UCB_ADMISSIONS = [
    [[512, 89], [313, 19]],
    [[353, 17], [207, 8]],
    [[120, 202], [205, 391]],
    [[138, 131], [279, 244]],
    [[53, 94], [138, 299]],
    [[22, 24], [351, 317]],
]
RABBITS = [[[0, 6], [0, 5]], [[3, 3], [0, 6]], [[6, 0], [2, 4]], [[5, 1], [6, 0]], [[2, 0], [5, 0]]]


@pytest.mark.parametrize(
    ("tables", "expected"),
    [(UCB_ADMISSIONS, (1.426946, 0.232263, 0.904697)), (RABBITS, (3.928571, 0.047472, 7))],
)
def test_mantel_haenszel_agrees_with_r(tables, expected):
    test = mantel_haenszel(tables)
    assert (test.statistic, test.p, test.odds_ratio) == pytest.approx(expected, abs=1e-6)


def test_mcnemar_agrees_with_r():
    test = mcnemar([[794, 150], [86, 570]])
    assert (test.statistic, test.p) == pytest.approx((16.817797, 4.11456e-05), rel=1e-5)


def test_a_tiny_p_is_not_zero():
    assert 0 < mcnemar([[0, 400], [0, 0]]).p < 1e-80
    assert mantel_haenszel([[[5000, 0], [0, 5000]]]).p > 0
    assert sign_test(5000, 0) > 0


def test_tables_that_do_not_vary_have_no_test():
    assert mantel_haenszel([[[5, 0], [5, 0]], [[1, 0], [0, 0]]]) is mcnemar([[5, 0], [0, 5]]) is None


def test_intervals():
    assert wilson(81, 263) == pytest.approx((0.255289, 0.366210), abs=1e-6)
    assert difference((56, 70), (48, 80))[1] == pytest.approx((0.0524, 0.3339), abs=1e-4)
    assert lower_bound(30, 30) == pytest.approx(0.05 ** (1 / 30))
    assert sign_test(1, 9) == pytest.approx(22 / 1024)


def test_sessions_that_are_all_of_a_kind_count_about_once_each():
    assert clustered_wilson([(100, 100), (0, 100)] * 5) == pytest.approx(wilson(4.5, 9))


def test_the_semantic_share_of_the_papers_gemini_run():
    share = semantic_share((60, 180), (83, 181), (69, 180))
    assert share.value == pytest.approx(0.6, abs=0.005)
    assert share.interval == pytest.approx((-0.38, 1.80), abs=0.06)


@pytest.mark.parametrize("failures", [60, 65, 20])
def test_the_share_is_undetermined_unless_the_schemas_clearly_harm(failures):
    share = semantic_share((60, 180), (failures, 180), (50, 180))
    assert (share.status, share.value, share.interval) == ("undetermined", None, None)
