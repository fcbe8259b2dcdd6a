import unicodedata
from datetime import date

import pytest

from tests.support.events import assistant, event, record, user
from turnledger import Ledger

RULES = [{"id": "calm", "kind": "omission", "reply": "!"}]


@pytest.fixture
def fleet(db_url, wiring):
    for name, day, model, about in [
        ("a", "2026-03-02", "small", {"agent": "support", "labels": {"version": 1, "env": "prod"}}),
        ("b", "2026-03-10", "large", {"agent": "support", "labels": {"version": "2", "env": "prod"}}),
        ("b-child", "2026-03-10", "small", {"agent": "refunds", "parent": {"session": "b"}}),
        ("c", "2026-03-11", "large", {"agent": "영업", "labels": ["version=2", "canary"]}),
        ("d", "2026-03-12", None, {}),
    ]:
        events = [event("session", **about), event("config", model=model), user("Hi."), assistant("No!")]
        events.append(event("compaction", summary="They met."))
        record(wiring.store, name, *(each | {"time": f"{day}T12:00:00Z"} for each in events))


CASES = [
    ([("label", "version=2")], ["b", "b-child", "c"]),
    ([("label", "version=2"), ("label", " env = prod")], ["b", "b-child"]),
    ([("label", "version=1"), ("label", "version=2"), ("agent", "support")], ["a", "b"]),
    ([("label", "canary")], ["c"]),
    ([("label", "version=3")], []),
    ([("agent", unicodedata.normalize("NFD", "영업"))], ["c"]),
    ([("agent_model", "small")], ["a", "b-child"]),
    ([("since", "2026/3/9"), ("until", "2026-03-11T00:00Z")], ["b", "b-child"]),
]


def test_commands_routes_and_python_select_alike(fleet, cli, client):
    with Ledger() as ledger:
        for pairs, expected in CASES:
            flags = [part for name, value in pairs for part in (f"--{name.replace('_', '-')}", value)]
            given = dict(pairs) | {"label": [value for name, value in pairs if name == "label"]}
            listed = cli("sessions", *flags, "--json").json
            assert [each["id"] for each in listed["items"]] == expected
            assert client.get("/v1/sessions", params=pairs).json() == listed
            assert ledger.sessions(**given).model_dump(mode="json") == listed
            checked = client.post("/v1/checks", json=given | {"rules": RULES}).json()
            assert [each["session"] for each in checked["rules"][0]["violations"]] == expected
            assert checked["verdict"] != "pass"
            assert [each.session for each in ledger.audit(**given).compactions] == expected


def test_a_selection_narrows_named_sessions_and_pages(fleet, cli, client):
    with Ledger() as ledger:
        assert ledger.check(["a", "b"], label={"version": 2}, rules=RULES).sessions == 1
        assert ledger.decay(since=date(2026, 3, 9), rules=RULES).sessions == 4
        assert [each.session for each in ledger.audit(since="2026-03-11T00:00Z").compactions] == ["c", "d"]
    first = client.get("/v1/sessions?label=version=2&limit=2").json()
    rest = client.get("/v1/sessions", params={"label": "version=2", "after": first["next"]}).json()
    assert [each["id"] for each in first["items"] + rest["items"]] == ["b", "b-child", "c"]
    assert "No session matches" in cli("sessions", "--agent", "nobody").out


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("/v1/sessions?lable=a", "unknown query parameter 'lable'; the parameters are label, agent"),
        ("/v1/sessions/s/events?types=message", "type"),
        ("/v1/presets?x=1", "this route takes none"),
        ("/v1/sessions?since=3/4/2026", "write a span"),
        ("/v1/sessions?label==2", "KEY=VALUE"),
    ],
)
def test_what_cannot_be_understood_is_refused(client, path, message):
    answer = client.get(path)
    assert answer.status_code in (400, 422)
    assert message in answer.json()["detail"]
