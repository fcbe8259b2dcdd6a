import json

import pytest

from api.http import limits
from api.routes import events
from ledger.errors import TooLarge, Unavailable
from ledger.validation import too_large

JSON = {"content-type": "application/json"}
LINES = {"content-type": "Application/X-NDJSON; charset=utf-8"}


def raw(data, id="e"):
    return b'{"session":"s","id":"%b","type":"other","data":%b}' % (id.encode(), data)


def test_one_event_or_an_array_is_stored_and_a_bad_one_is_refused_alone(client):
    one = client.post("/v1/events", content=raw(b"{}"), headers=JSON).json()
    assert one == {"stored": 1, "duplicates": 0, "rejected": [], "sessions": ["s"]}
    deep = b"[" * 5000 + b"]" * 5000
    batch = [raw(b"{}"), raw(b'{"x":NaN}', "nan"), raw(deep, "deep"), b"7", raw(b"{}", "new")]
    answer = client.post("/v1/events", content=b"[%b]" % b",".join(batch), headers=JSON)
    assert answer.status_code == 200
    assert (answer.json()["stored"], answer.json()["duplicates"]) == (1, 1)
    assert [rejection["index"] for rejection in answer.json()["rejected"]] == [1, 2, 3]


def test_json_lines_are_refused_by_their_line_in_a_file_as_users_save_it(client):
    body = b"\xef\xbb\xbf" + b"\r\n".join(
        [raw(b"{}"), b"", b"{oops", b"\xff", raw(b"1"), raw(b"{}", "b"), b" "]
    )
    receipt = client.post("/v1/events", content=body, headers=LINES).json()
    assert receipt["stored"] == 2
    assert [(r["line"], "index" in r) for r in receipt["rejected"]] == [(3, False), (4, False), (5, False)]


@pytest.mark.parametrize(("headers", "place"), [(JSON, {"index": 0}), (LINES, {"line": 1})])
def test_an_oversized_event_is_refused_unparsed(client, monkeypatch, headers, place):
    monkeypatch.setattr(events, "MAX_SENT_BYTES", 100)
    answer = client.post("/v1/events", content=raw(b"x" * 100), headers=headers)
    assert answer.json()["rejected"] == [place | {"reason": str(too_large())}]


def test_data_comes_back_as_it_was_sent_from_every_route(db_url, client):
    content = rb'[{"type":"text","text":"a\u0000b \ud800","n":123456789012345678901234567890}]'
    event = b'{"session":"%b","type":"message","data":{"role":"user","content":%b}}'
    client.post("/v1/events", content=event % ("세션 #1?%".encode(), content), headers=JSON)
    expected = [{"type": "text", "text": "a\0b \ufffd", "n": 123456789012345678901234567890}]
    session = "/v1/sessions/세션 %231%3F%25"
    assert client.get(f"{session}/events").json()["items"][0]["data"]["content"] == expected
    assert client.get(f"{session}/context").json()["messages"][0]["content"] == expected
    assert json.loads(client.get(f"{session}/export").text)["data"]["content"] == expected


def test_errors_are_problem_documents(client):
    for method, path, body, status in (
        ("POST", "/v1/events", b"{oops", 400),
        ("POST", "/v1/events", b"", 400),
        ("GET", "/v1/sessions/nobody/events", None, 404),
        ("GET", "/v1/sessions/nobody/export", None, 404),
        ("GET", "/v1/sessions/nobody/stream", None, 404),
        ("GET", "/v1/nothing", None, 404),
        ("DELETE", "/v1/events", None, 405),
        ("GET", "/v1/sessions?limit=1001", None, 422),
        ("GET", "/v1/search?q=%20", None, 422),
    ):
        answer = client.request(method, path, content=body, headers=JSON)
        assert (answer.status_code, answer.headers["content-type"]) == (status, "application/problem+json"), (
            path
        )
        assert answer.json().keys() == {"type", "title", "status", "detail"}
        assert answer.json()["status"] == status


@pytest.mark.parametrize("value", [b"NaN", rb'"private \ud800"', b"[" * 100_000])
def test_an_invalid_body_is_neither_echoed_nor_a_crash(client, value):
    @client.app.post("/v1/example")
    def example(body: dict[str, int]): ...

    answer = client.post("/v1/example", content=b'{"n":%b}' % value, headers=JSON)
    assert answer.status_code in (400, 422)
    assert "private" not in answer.json()["detail"]


@pytest.mark.parametrize(
    ("error", "status"), [(RuntimeError("inner secret"), 500), (Unavailable("down"), 503)]
)
def test_a_failure_is_a_problem_without_a_traceback(client, error, status):
    @client.app.get("/v1/example")
    def example():
        raise error

    answer = client.get("/v1/example")
    assert answer.json()["status"] == status
    assert "secret" not in answer.text
    assert ("retry-after" in answer.headers) == (status == 503)


def test_punctuation_inside_text_does_not_count_as_values(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BATCH_VALUES", 10)
    monkeypatch.setattr(limits, "MIB", 7)  # So that strings cross chunks.
    limits.check_values(json.dumps(['a,"b",[{:\\' * 20, "\\", "," * 50]).encode())
    with pytest.raises(TooLarge):
        limits.check_values(json.dumps(["\\", '"', *range(10)]).encode())
    with pytest.raises(TooLarge):
        limits.check_values(b'"a line that is cut', json.dumps([*range(11)]).encode())


def test_large_bodies_wait_their_turn_when_too_many_bytes_are_in_flight(client, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES_IN_FLIGHT", 3 * limits.MIB)

    def post(mib):
        return client.post(
            "/v1/events", content=raw(b"{}") + b" " * mib * limits.MIB, headers=JSON
        ).status_code

    assert [post(2), post(4), post(2), post(2)] == [200, 429, 200, 200]
