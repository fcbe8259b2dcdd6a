import os
import re

import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from api.server.app import create_app
from ledger.wiring import Wiring
from tests.support.events import assistant, call, event, record, result, user

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 6))


def test_schemathesis_finds_no_server_error(model, client, postgres, monkeypatch):
    """On both stores, from the live document. No worker runs, so no job calls a model."""
    monkeypatch.setenv("TURNLEDGER_DB", postgres.new_database())
    apps = [client.app, create_app(Wiring())]
    for app in apps:
        record(app.state.wiring.store, "s", user("Never use Redis"), call("c"), result("c"))
        record(app.state.wiring.store, "s", event("compaction", summary="A cache"), assistant("Redis"))
        app.state.streams.close()  # Or a stream would never end.
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    operations = [found.ok() for found in schema.get_all_operations()]
    statuses = set()
    for operation in operations:
        cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode)

        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(cases, st.sampled_from([True, True, False]))
        def check(case, in_real_session):
            if in_real_session:
                for part in (case.path_parameters, case.body):
                    if isinstance(part, dict):
                        part.update((k, v) for k, v in [("session", "s"), ("sessions", ["s"])] if k in part)
            for app in apps:
                answer = case.call(base_url="http://127.0.0.1", app=app)
                assert answer.status_code < 500, f"{case.as_curl_command()}\n{answer.text}"
                statuses.add(answer.status_code)

        check()
    apps[1].state.wiring.store.close()
    assert len(operations) > 15
    assert statuses >= {200, 404, 422}


def test_the_docs_load_nothing_from_elsewhere(client):
    page = client.get("/docs")
    links = set(re.findall(r'(?:src|href)="([^"]+)"', page.text)) - {"data:,"}
    assert len(links) == 3
    assert all(link.startswith("/docs/") and client.get(link).status_code == 200 for link in links)
    assert "default-src 'self'" in page.headers["content-security-policy"]
