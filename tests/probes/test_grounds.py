import pytest

from probes.analysis import analyses
from probes.result import Grounds, Result


@pytest.mark.parametrize(
    ("grounds", "verdict"),
    [
        (Grounds(), "inconclusive"),
        (Grounds(limits=["a"]), "inconclusive"),
        (Grounds(compared=["a"], obstacles=["b"]), "inconclusive"),
        (Grounds(compared=["a"], limits=["b"]), "pass"),
        (Grounds(failed=True, obstacles=["b"]), "fail"),
        (Grounds.stored("pass", [], []), "inconclusive"),
        (Grounds.of_parts([]), "inconclusive"),
        (Grounds.of_parts([("", Grounds(compared=["a"])), ("", Grounds())]), "inconclusive"),
    ],
)
def test_a_pass_names_what_was_compared_and_an_inconclusive_verdict_what_was_not(grounds, verdict):
    assert grounds.verdict == verdict
    assert verdict != "inconclusive" or grounds.untested


def test_no_analysis_has_a_way_of_its_own_to_a_verdict():
    for analysis in analyses().values():
        assert analysis.result.verdict is Result.verdict
        assert analysis.result.grounds is not Result.grounds
