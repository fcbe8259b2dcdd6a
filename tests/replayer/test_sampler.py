import threading
from itertools import count

import pytest

from ledger.clock import now
from ledger.errors import BadInput
from replayer.budget import Budget
from replayer.estimate import estimate
from replayer.model import Model
from replayer.request import OutOfBudget, RateLimited, Reply, Request, TooLong, Unusable
from replayer.sampler import FAILURES_IN_A_ROW, Sampler
from replayer.samples import Draw, spent
from tests.support.model import failure

HELLO = Request([{"role": "user", "content": "Hello " * 1000}])


def draws(how_many):
    return [Draw(HELLO, number, "s") for number in range(how_many)]


def test_a_second_run_reuses_samples_unless_it_is_fresh(model, any_store):
    numbers = count()
    model.script = lambda _: f"\0{next(numbers)}"
    first = model.sampler(any_store).sample_all(draws(3))
    again = model.sampler(any_store)
    assert again.sample_all(draws(4))[:3] == first
    assert (again.usage().calls, again.usage().reused) == (1, 3)
    fresh = model.sampler(any_store, since=now()).sample_all(draws(3))
    assert {reply.text for reply in fresh} == {"\x004", "\x005", "\x006"}
    assert spent(any_store.database).calls == 7


def test_equal_draws_are_sent_once(model, store):
    assert len(model.sampler(store).sample_all(draws(2) * 3)) == 6
    assert len(model.requests) == 2


def test_concurrent_calls_never_pass_the_cap(model, store):
    sampler = model.sampler(store, Budget(max_calls=5), concurrency=8)
    outcomes = sampler.sample_all(draws(20))
    assert sum(isinstance(outcome, Reply) for outcome in outcomes) == len(model.requests) == 5
    assert sum(isinstance(outcome, OutOfBudget) for outcome in outcomes) == 15
    assert (sampler.usage().errors, "--max-calls" in sampler.usage().out_of_budget) == (0, True)


def test_spending_stops_below_the_cap(model, store):
    sampler = Sampler(Model("openai/gpt-4o", model.base), store.database, Budget(max_cost=0.03))
    sampler.sample_all(draws(20))
    assert 0 < sampler.usage().cost <= 0.03
    assert "--max-cost" in sampler.usage().out_of_budget


def test_a_cap_in_dollars_is_refused_where_it_could_not_hold(model, store):
    with pytest.raises(BadInput, match="--max-calls"):
        model.sampler(store, Budget(max_cost=1)).sample_all(draws(1))
    assert model.requests == []


def impatient(sampler):
    """The seconds that the sampler asks to wait, which then pass at once."""
    waits = []
    sampler._ended.wait = waits.append
    return waits


def test_a_rate_limit_is_waited_out_for_as_long_as_it_asks_and_is_counted(model, store):
    answers = iter([failure(429), failure(429, "Slow down", ("Retry-After", "20")), "Hi."])
    model.script = lambda _: next(answers)
    waits = impatient(sampler := model.sampler(store))
    assert sampler.sample(Draw(HELLO)).text == "Hi."
    assert (waits, sampler.usage().calls, sampler.usage().errors) == ([1, 20], 3, 2)


def test_a_burst_of_rate_limits_does_not_end_the_run(model, store):
    burst = threading.Barrier(FAILURES_IN_A_ROW)

    def script(_):
        if len(model.requests) > FAILURES_IN_A_ROW:
            return "Hi."
        burst.wait()
        return failure(429)

    model.script = script
    impatient(sampler := model.sampler(store, concurrency=FAILURES_IN_A_ROW))
    assert {reply.text for reply in sampler.map(sampler.sample, draws(FAILURES_IN_A_ROW))} == {"Hi."}


@pytest.mark.parametrize(("answers", "error"), [(0, Unusable), (1, RateLimited)])
def test_a_lasting_rate_limit_ends_only_a_run_that_got_nothing(model, store, answers, error):
    limited = failure(429, "Slow down", ("Retry-After", "40"))
    model.script = lambda _: "Hi." if len(model.requests) <= answers else limited
    waits = impatient(sampler := model.sampler(store))
    sampler.sample_all(draws(answers))
    with pytest.raises(error, match="rate limit"):
        sampler.sample(Draw(HELLO, 9))
    assert waits == [40]


def test_ctrl_c_stops_work_that_is_under_way(model, store):
    sampler, begun = model.sampler(store), threading.Event()

    def work(interrupted):
        if interrupted:
            begun.wait()
            raise KeyboardInterrupt
        begun.set()
        sampler._ended.wait(60)
        sampler.sample(Draw(HELLO))

    with pytest.raises(KeyboardInterrupt):
        sampler.map(work, [True, False])
    assert model.requests == []


def test_a_history_that_is_too_long_is_sent_once(model, store):
    model.script = lambda _: failure(400, "maximum context length exceeded")
    assert [type(outcome) for outcome in model.sampler(store).sample_all(draws(5))] == [TooLong] * 5
    assert len(model.requests) == 1


def test_a_model_that_only_fails_ends_the_run(model, store):
    model.script = lambda _: failure(500)
    with pytest.raises(Unusable, match="in a row"):
        model.sampler(store, concurrency=1).sample_all(draws(200))
    assert len(model.requests) == FAILURES_IN_A_ROW


def test_an_estimate_prices_the_plan_within_the_cap_and_sends_nothing(model, store):
    sampler = Sampler(Model("openai/gpt-4o", model.base), store.database, Budget(max_calls=10))
    planned = estimate(sampler, [(HELLO, 40)])
    assert (planned.calls, planned.input_tokens, model.requests) == (10, 10 * HELLO.tokens, [])
    assert planned.cost == pytest.approx(
        10 * sampler.model.price(HELLO.tokens, sampler.model.most_output(HELLO))
    )
