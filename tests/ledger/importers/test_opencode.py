import json
import sqlite3
from contextlib import closing

from ledger.importers import import_paths
from tests.support.transcripts import assert_every_context_sendable, only_session, said


class Session:
    def __init__(self):
        self.messages, self.clock = [], 1_780_000_000_000

    def add(self, role, *parts, done=True, **info):
        self.clock += 1000
        id, time = f"msg_{self.clock}", {"created": self.clock} | ({"completed": self.clock} if done else {})
        parts = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]
        parts = [part | {"id": f"prt_{self.clock}{place}"} for place, part in enumerate(parts)]
        self.messages.append({"info": {"id": id, "role": role, "time": time, **info}, "parts": parts})
        return id

    def compact(self, summary, **request):
        asked = self.add("user", {"type": "compaction", **request})
        self.add("assistant", summary, summary=True, finish="stop", parentID=asked)

    def export(self, path):
        info = {"id": "ses_1", "directory": "/w/shop", "title": "Checkout"}
        path.write_text(json.dumps({"info": info, "messages": self.messages}, indent=2))
        return path

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with closing(sqlite3.connect(path)) as store, store:
            store.executescript(
                "CREATE TABLE session (id, parent_id, directory, title, version, time_created, time_updated);"
                "CREATE TABLE message (id, session_id, time_created, time_updated, data);"
                "CREATE TABLE part (id, message_id, data);"
                "INSERT INTO session VALUES ('ses_1', NULL, '/w/shop', 'Checkout', '1.19.5', 1, 1);"
            )
            for info, parts in map(dict.values, self.messages):
                times = (info["time"]["created"], self.clock)
                store.execute(
                    "INSERT INTO message VALUES (?, 'ses_1', ?, ?, ?)", (info["id"], *times, json.dumps(info))
                )
                rows = [(part["id"], info["id"], json.dumps(part)) for part in parts]
                store.executemany("INSERT INTO part VALUES (?, ?, ?)", rows)
        return path


def tool(output, **state):
    state = {"status": "completed", "input": {"command": "ls"}, "output": output, "time": {}, **state}
    return {"type": "tool", "tool": "bash", "callID": "c1", "state": state}


def test_a_compaction_keeps_its_tail_as_it_was_pruned(tmp_path):
    session = Session()
    session.add("user", "P1")
    session.add("assistant", "A1")
    tail = session.add("user", "P2", {"type": "text", "text": "A file's text", "synthetic": True})
    session.add("assistant", tool("long", time={"compacted": session.clock + 1500}))
    session.add("assistant", "A2")
    session.compact("Summary", tail_start_id=tail)
    session.add("assistant", "Cut off", error={"name": "APIError"})
    log = only_session(session.export(tmp_path / "s.json"))
    cleared = "[Old tool result content cleared]"
    assert said(log) == ["What did we do so far?", "Summary", "P2", "A file's text", "c1", cleared, "A2"]
    assert said(log, history="full") == ["P1", "A1", "P2", "A file's text", "c1", "long", "A2"]
    assert [event.data["content"] for event in log.events if event.from_human] == ["P1", "P2"]
    assert_every_context_sendable(log)


def test_a_store_is_followed_through_unfinished_replies_and_a_revert(store, tmp_path, cli):
    session, file = Session(), tmp_path / "home/.local/share/opencode/opencode.db"

    def imported():
        session.save(file)
        assert cli("import", "--discover", "--json").json["rejected"] == []
        return said(store.load("ses_1"))

    session.add("user", "P1")
    session.add("assistant", "A", done=False)
    assert imported() == ["P1"]
    session.messages.pop()
    session.add("assistant", "A1")
    session.add("user", "Wrong")
    session.add("assistant", "Wrong too")
    session.add("user", {"type": "compaction"})
    assert imported() == ["P1", "A1", "Wrong", "Wrong too"]
    del session.messages[2:]
    session.add("user", "Right")
    assert imported() == imported() == ["P1", "A1", "Right"]
    assert (store.session("ses_1").title, store.session("ses_1").project) == ("Checkout", "/w/shop")
    assert import_paths(store, [session.export(tmp_path / "s.json"), file / "ses_1"]).stored == 0


def test_a_refusal_is_a_denied_approval(tmp_path):
    session = Session()
    error = "The user rejected permission to use this specific tool call with the following feedback: Not now"
    session.add("assistant", tool(None, status="error", error=error))
    [approval] = [
        event.data
        for event in only_session(session.export(tmp_path / "s.json")).events
        if event.type == "approval"
    ]
    assert approval == {"state": "denied", "call_id": "c1", "by": "user", "reason": "Not now"}


def test_another_database_is_refused(tmp_path, cli):
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE notes (text)")
    outcome = cli("import", tmp_path / "other.db")
    assert (outcome.code, "OpenCode's store" in outcome.err) == (2, True)
