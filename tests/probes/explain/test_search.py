import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probes.explain.lost import Words
from probes.explain.pin import excerpts, passages
from probes.explain.search import ArmRates, SampleCounts, Search

CLEAR = ArmRates(high=SampleCounts(6, 6), low=SampleCounts(0, 6))


@given(st.sets(st.integers(0, 59), min_size=1, max_size=4))
def test_without_noise_it_finds_exactly_the_causes(causes):
    assert set(Search(CLEAR).causes(range(60), lambda chosen: causes <= set(chosen))) == causes


def test_of_two_events_that_each_suffice_it_names_one():
    assert Search(CLEAR).causes(range(60), lambda chosen: 7 in chosen or 30 in chosen) == [7]


def test_it_ends_when_every_sample_fails():
    assert Search(CLEAR).causes(range(60), lambda chosen: None) == []
    assert not Search(CLEAR).confirm(lambda: None, lambda: False).confirmed


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_a_repair_that_changes_nothing_is_rarely_confirmed(rate):
    chance = random.Random(0)

    def sample():
        return chance.random() < rate

    assert sum(Search(CLEAR).confirm(sample, sample).confirmed for _ in range(1000)) <= 25


@given(
    st.lists(st.sampled_from(["word", "말아요.", " ", "\r\n", "\n", "? ", "v1.2", "x" * 400])).map("".join)
)
def test_passages_are_short_and_together_are_the_text(text):
    found = passages([Words(1, "The user", text)])
    assert all(len(passage.text) <= 302 for passage in found)
    assert "".join(each.text for each in excerpts(found)) == text.strip()
