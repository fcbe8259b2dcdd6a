import pytest

from replayer.budget import Budget
from replayer.estimate import estimate
from replayer.model import Model
from replayer.providers.target import load_litellm
from replayer.request import Request
from replayer.sampler import Sampler


def request_of(tokens, **params):
    return Request([{"role": "user", "content": "word" * tokens}], params=params)


def estimated(name, *planned, **caps):
    return estimate(Sampler(Model(name), None, Budget(**caps)), planned)


def litellm_price(name, request, output, **cache):
    tokens = {"prompt_tokens": request.tokens, "completion_tokens": output}
    return sum(load_litellm().cost_per_token(name, **tokens, **cache))


@pytest.mark.parametrize("tokens", [100, 50_000, 300_000])
@pytest.mark.parametrize(
    "name", ["openai/gpt-5.4", "gemini/gemini-3.1-pro-preview", "anthropic/claude-sonnet-5-5"]
)
def test_both_costs_are_litellms_own(name, tokens):
    request = request_of(tokens, max_tokens=16_000, reasoning_effort="high")
    cached = request.tokens if tokens > 100 else 0
    written = {"cache_creation_input_tokens": cached} if "claude" in name else {}
    planned = estimated(name, (request, 10))
    assert planned.cost == pytest.approx(10 * litellm_price(name, request, 16_000, **written))
    later = litellm_price(name, request, 2000, cache_read_input_tokens=cached)
    assert planned.expected_cost == pytest.approx(litellm_price(name, request, 2000, **written) + 9 * later)


def test_without_a_limit_a_reply_may_be_as_long_as_the_model_allows():
    request = request_of(100)
    assert estimated("openai/gpt-5.4", (request, 1)).cost == pytest.approx(
        litellm_price("gpt-5.4", request, 128_000)
    )


def test_under_a_cap_on_calls_the_ceiling_counts_the_dearest():
    small, large = (request_of(tokens, max_tokens=10) for tokens in (10, 90_000))
    planned = estimated("openai/responses/gpt-5.4", (small, 50), (large, 2), max_calls=2)
    assert planned.cost == pytest.approx(2 * litellm_price("gpt-5.4", large, 10))
