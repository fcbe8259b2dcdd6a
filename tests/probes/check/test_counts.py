import random

import pytest

from probes.check.counts import Counts, GroupCounts


@pytest.mark.parametrize("sessions", [2, 5, 20, 50, 100])
def test_the_interval_covers_the_rate_although_sessions_differ(sessions):
    chance, covered = random.Random(0), 0
    for _ in range(300):
        group = GroupCounts()
        for number in range(sessions):
            tested, own_rate = chance.randint(1, 20), chance.betavariate(0.5, 2)
            failed = sum(chance.random() < own_rate for _ in range(tested))
            group.add(str(number), {("r", "omission"): Counts(fail=failed, tested=tested)})
        low, high = group.rates()[0].interval
        covered += low <= 0.2 <= high
    assert covered >= 0.9 * 300
