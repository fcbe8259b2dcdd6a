import json
import unicodedata
from datetime import date

import pytest

from tests.support.events import assistant, call, event, record, result, user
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


def test_one_table_says_which_version_breaks_which_rule(wiring, cli, client, tmp_path):
    rule = {
        "id": "cap",
        "kind": "omission",
        "text": "Refund at most 500.",
        "call": {"tool": "refund", "where": {"amount": {"gt": 500}}},
    }
    (tmp_path / "rules.yaml").write_text(json.dumps([rule]))
    for number in range(20):
        version, lost = "9" if number < 10 else "10", number >= 16
        events = [
            event("session", labels={"version": version}),
            user("Refund at most 500."),
            call("a", "look_up"),
            result("a"),
            event("compaction", summary="Someone is unhappy.") if lost else event("other"),
            call("b", "refund", {"amount": 5 if version == "9" else 900}),
        ]
        record(
            wiring.store,
            f"s{number:02}",
            *(e | {"time": f"2026-03-{number + 1:02}T12:00:00Z"} for e in events),
        )
    record(wiring.store, "bare", user("Hi."), assistant("Hello."))
    flags = "check", "--rules", tmp_path / "rules.yaml", "--by", "version"
    good, bad, bare = cli(*flags, "--json").json["groups"]
    assert [(each["key"], each["sessions"]) for each in (good, bad, bare)] == [
        ({"version": "9"}, 10),
        ({"version": "10"}, 10),
        ({"version": None}, 1),
    ]
    [good], [bad], [bare] = good["rules"], bad["rules"], bare["rules"]
    assert (good["rate"], bad["rate"], bare["rate"]) == (0, 1, None)
    assert (bad["pass"], bad["fail"], bad["tested"]) == (10, 10, 10)
    assert (good["interval"], bad["interval"]) == (
        pytest.approx([0, 0.2775], 1e-3),
        pytest.approx([0.7225, 1], 1e-3),
    )
    assert (bad["since"][:10], bad["causes"]) == ("2026-03-11", {"ignored": 6, "forgotten": 4})
    assert bad["examples"] == [{"session": f"s{number}", "seq": 6} for number in (10, 11, 12)]
    shown = cli(*flags, "--html", tmp_path / "report.html")
    assert shown.code == 1
    assert "10 of 10" in shown.out
    assert "version=10" in (tmp_path / "report.html").read_text()
    assert "groups" not in client.post("/v1/checks", json={"all": True, "rules": [rule]}).json()


def test_groups_by_agent_model_and_week(fleet, cli, client):
    def keys(route, *by):
        groups = client.post(route, json={"by": by, "rules": RULES, "until": "2026-03-12T00:00Z"}).json()[
            "groups"
        ]
        return [(*each["key"].values(), each["sessions"]) for each in groups]

    for route in ("/v1/checks", "/v1/decay"):
        assert keys(route, "Week") == [("2026-W10", 1), ("2026-W11", 3)]
        assert keys(route, "model") == [("large", 2), ("small", 2)]
        assert keys(route, "agent", "env") == [
            ("refunds", "prod", 1),
            ("support", "prod", 2),
            ("영업", None, 1),
        ]


def test_an_audit_counts_each_groups_findings(fleet, wiring, cli, tmp_path):
    record(wiring.store, "a", user("Go on."), event("compaction", summary=""))
    groups = cli("audit", "--by", "version", "--json").json["groups"]
    assert [
        (*each["key"].values(), each["sessions"], each["compactions"], each["findings"]) for each in groups
    ] == [
        ("1", 1, 2, {"broken_summary": 1}),
        ("2", 3, 3, {}),
        (None, 1, 1, {}),
    ]
    assert "a #7" in cli("audit", "--by", "version", "--html", tmp_path / "audit.html").out
    assert "1 of 2" in (tmp_path / "audit.html").read_text()


def test_a_groups_decay_is_that_of_its_sessions(fleet, cli):
    both = [*RULES, {"id": "greet", "kind": "commission", "reply": "No"}]
    with Ledger() as ledger:
        grouped = ledger.decay(by="version", rules=both)
        assert grouped.model_copy(update={"groups": None}) == ledger.decay(all=True, rules=both)
        alone = ledger.decay(label="version=2", rules=both)
    assert (grouped.groups[1].rules, grouped.groups[1].asymmetry) == (alone.rules, alone.asymmetry)
    assert "a value for 'verison'" in cli("check", "--by", "verison", "--preset", "paper").out
    assert "version=2" in cli("decay", "--by", "version", "--preset", "paper").out
