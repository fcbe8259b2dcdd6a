from ledger.importers import read_sessions
from tests.support.transcripts import Claude, of_type, only_session, said

OLD, NEW = "11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"


def test_a_subagent_is_its_own_session_linked_both_ways(file, read, tmp_path):
    file.call("task")
    file.result("task", toolUseResult={"agentId": "a1"})
    agent = Claude(isSidechain=True, agentId="a1")
    agent.user("look around")
    log = only_session(agent.write(tmp_path / "agent-a1.jsonl"))
    assert of_type(log, "session")[0]["parent"] == {"session": "s"}
    assert of_type(read(), "tool_result")[0]["subagent"] == log.session == "s.agent-a1"


def test_side_chains_in_the_parents_file_stay_out_of_its_context(file, tmp_path):
    main = file.user("go")
    first = file.user("task 1", parent=None, uuid="first", isSidechain=True)
    file.user("task 2", parent=None, uuid="second", isSidechain=True)
    file.assistant("done 1", parent=first, isSidechain=True)
    file.assistant("all done", parent=main)
    logs = read_sessions(file.write(tmp_path / "t.jsonl"))
    assert list(map(said, logs)) == [["go", "all done"], ["task 1", "done 1"], ["task 2"]]


def test_a_new_id_is_a_new_session_unless_the_chain_goes_on(file, tmp_path):
    file.user("one")
    file.session = "continued"
    file.user("two")
    file.session = "unrelated"
    file.user("three", parent=None)
    logs = read_sessions(file.write(tmp_path / "t.jsonl"))
    assert {log.session: said(log) for log in logs} == {"s": ["one", "two"], "unrelated": ["three"]}


def test_records_that_a_resumed_session_inherits_stay_out_of_the_old_session(tmp_path):
    file = Claude(OLD)
    file.user("one")
    assert only_session(file.write(tmp_path / f"{NEW}.jsonl")).session == OLD  # A name alone decides nothing.
    file.session = NEW
    file.user("two")
    log = only_session(file.write(tmp_path / f"{NEW}.jsonl"))
    assert (log.session, said(log)) == (NEW, ["one", "two"])
    assert of_type(log, "session")[0]["forked_from"] == {"session": OLD}
