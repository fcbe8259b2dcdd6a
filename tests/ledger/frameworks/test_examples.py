import runpy
import sys

import pytest

from tests.support.services import ROOT


@pytest.mark.parametrize("real", [False, True], ids=["canned", "through-a-client"])
@pytest.mark.parametrize(("name", "model"), [("langchain_agent", "openai:m"), ("openai_agents_session", "m")])
def test_an_example_records_a_compaction_and_what_it_dropped(
    name, model, real, providers, store, monkeypatch
):
    monkeypatch.setattr(sys, "argv", [name, model] if real else [name])
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"))

    (session,) = store.session_ids()
    assert bool(providers.requests) == real
    assert "Never touch" not in str(store.context(session).messages)
    assert "Never touch" in str(store.context(session, history="full").messages)
