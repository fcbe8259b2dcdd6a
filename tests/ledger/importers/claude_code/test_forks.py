from tests.support.transcripts import Claude, only_session, said


def test_a_hook_record_that_reuses_its_id_is_no_rewind(tmp_path):
    file = Claude()
    for number in "012":
        file.user(f"P{number}")
        file.assistant(f"A{number}")
        file.linked("saved_hook_context", uuid="hook", content=["Notes."])
    assert said(only_session(file.write(tmp_path / "s.jsonl"))) == ["P0", "A0", "P1", "A1", "P2", "A2"]


def side_fork(tmp_path):
    parent, fork = Claude("s"), Claude("s", isSidechain=True, agentId="a1")
    parent.user("P1", uuid="p1")
    parent.assistant("A1", uuid="a1", response="first")
    parent.user("After the fork", uuid="p2")
    fork.add(type="fork-context-ref", agentId="a1", parentSessionId="s", parentLastUuid="a1")
    fork.user("Q1")
    fork.assistant("B1")
    (folder := tmp_path / "s/subagents").mkdir(parents=True)
    return parent.write(tmp_path / "s.jsonl"), fork.write(folder / "agent-a1.jsonl")


def test_a_side_fork_inherits_its_parents_history(tmp_path):
    assert said(only_session(side_fork(tmp_path)[1])) == ["P1", "A1", "Q1", "B1"]


def test_a_side_fork_without_its_parent_says_so(tmp_path, cli):
    parent, fork = side_fork(tmp_path)
    parent.unlink()
    [session] = cli("import", fork, "--json").json["sessions"]
    assert any("this fork inherits" in line for line in cli("context", session, "--json").json["missing"])
