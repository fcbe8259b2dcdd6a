import json

import pytest
from jsonschema import Draft202012Validator

from ledger.errors import BadInput
from ledger.tokens import estimate_tokens
from replayer.dilution import cloud_tools, neutral_tools, with_tools


def test_twenty_valid_schemas_of_about_ten_thousand_tokens():
    for tools in (cloud_tools(), neutral_tools()):
        assert len({tool["function"]["name"] for tool in tools}) == 20
        assert 9000 < estimate_tokens(tools) < 11_000
        for tool in tools:
            Draft202012Validator.check_schema(tool["function"]["parameters"])


@pytest.mark.parametrize("count", [1, 4, 20])
@pytest.mark.parametrize("tokens", [estimate_tokens, lambda tools: len(json.dumps(tools).split())])
def test_neutral_schemas_match_within_two_percent_by_the_given_count(count, tokens):
    cloud = cloud_tools(count)
    assert tokens(neutral_tools(cloud, tokens)) == pytest.approx(tokens(cloud), rel=0.02)


def test_schemas_too_small_to_match_are_refused():
    with pytest.raises(BadInput, match="within 2%"):
        neutral_tools([{"function": {"name": "a"}}])


def test_the_agents_own_tool_wins_a_clash_of_names():
    own = {"type": "function", "function": {"name": cloud_tools()[0]["function"]["name"]}}
    assert with_tools([own], cloud_tools(2)) == [own, cloud_tools(2)[1]]
