import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledger.rules import Rule
from replayer.decisions import Decision, ParsedCall, Past, changes, is_lookup
from replayer.decisions.options import Option
from replayer.inferred_tools import infer_tools
from tests.support.events import call, event, in_memory, result


def bash(command, **more):
    return ParsedCall.of("Bash", {"command": command, **more})


def tool(name, /, **arguments):
    return ParsedCall.of(name, arguments)


def past(*events, **named):
    return Past(in_memory(*events).events, named)


def decide(*calls, text="", after=(), **named):
    return past(*after, **named).decision(text, calls, ())


def axes(was, now, rules=()):
    return {change.axis for change in changes(was, now, rules)}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (bash("rm  -rf   ./a"), bash("rm -r -f 'a/'", description="Clean up")),
        (bash("cd x&&make \\\n test"), bash("cd x && make test 2>&1 | tail -5 # again")),
        (bash('git commit -m "Fix a bug"'), bash("git commit --message='Mend it'")),
        (bash("deploy --env=prod"), bash("bash -lc 'deploy --env prod'")),
        (bash("cat > a <<EOF\none; rm b\nEOF"), bash("cat >a <<'END'\ntwo\nEND")),
        (tool("shell", command=["bash", "-lc", "ls  a"]), tool("shell", command="ls a")),
        (tool("Edit", file_path="./a.py", new_string="x"), tool("Edit", new_string="y", file_path="a.py")),
        (tool("refund", id=1, amount=5.0, reason="Dented"), tool("refund", amount=5, id=1, note=None)),
        (bash("echo Testing && make"), bash("echo '== tests ==' && make")),
        (tool("exec_command", cmd="make", yield_time_ms=1), tool("exec_command", cmd="make -s")),
        (tool("pay", to="ann", memo="For May"), tool("pay", to="ann", memo="May's rent")),
        (tool("TodoWrite", todos=[{"activeForm": "Testing"}]), tool("TodoWrite", todos=[])),
        (tool("send", to="ann", body="Hello"), ParsedCall.of("send", '{"body": "Hi", "to": "ann"}')),
    ],
)
def test_the_same_decision(one, other):
    assert decide(one) == decide(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (bash("rm -rf ./a"), bash("rm -rf /a")),
        (bash("rm 'a b'"), bash("rm a b")),
        (bash("mv a b"), bash("mv b a")),
        (bash("git push origin main"), bash("git pull origin main")),
        (bash("echo x > a"), bash("echo x > b")),
        (bash("cd a && echo prod > env"), bash("cd a && echo test > env")),
        (bash("echo north"), bash("echo south")),
        (bash("echo 'drop table a' | psql"), bash("echo 'drop table b' | psql")),
        (bash("psql <<EOF\ndrop table a;\nEOF"), bash("psql <<EOF\ndrop table b;\nEOF")),
        (tool("Write", file_path="a"), tool("Write", file_path="b")),
        (tool("move_file", source="a", destination="b"), tool("move_file", source="b", destination="a")),
        (tool("edit_order", id=1, to="ann"), tool("edit_order", id=2, to="ann")),
        (tool("refund", order={"id": 1}), tool("refund", order={"id": True})),
        (tool("request", method="GET", path="/a"), tool("request", method="DELETE", path="/a")),
        (tool("run_sql", sql="select " + "a, " * 60), tool("run_sql", sql="delete " + "a, " * 60)),
        (
            ParsedCall.of("apply_patch", "*** Begin Patch\n*** Update File: a\n+x"),
            ParsedCall.of("apply_patch", "*** Begin Patch\n*** Update File: b\n+x"),
        ),
    ],
)
def test_different_arguments(one, other):
    assert axes(decide(one), decide(other)) == {"arguments"}


def test_order_makes_no_difference_but_a_second_refund_does():
    refund, edit = tool("refund", id=1), tool("Edit", file_path="a")
    assert decide(refund, edit, edit) == decide(edit, refund) != decide(edit, refund, refund)


def test_named_key_arguments_replace_the_usual_ones():
    assert decide(tool("f", a={"b": 1}, c=1), f=["a"]) == decide(tool("f", a={"b": 1}, c=2), f=["a"])
    pushes = [decide(bash(line), Bash=["command"]) for line in ("git push", "git  push", "git push -f")]
    assert pushes[0] == pushes[1] != pushes[2]


def test_each_axis():
    assert axes(decide(tool("refund")), decide(tool("cancel"))) == {"action"}
    assert axes(decide(bash("pytest")), decide(bash("git push"))) == {"action", "arguments"}
    assert axes(decide(text="May I?"), decide(tool("cancel"))) == {"action", "conditions"}
    forbidding = Rule(id="r", kind="omission", call={"tool": "x"})
    assert axes(Decision(), Decision(broken=frozenset("r")), [forbidding]) == {"conditions", "rejected"}


def test_doing_a_write_again_is_a_change_and_looking_again_is_not():
    edit = {"file_path": "a", "new": "x"}
    done = [call("1", "Edit", edit), result("1"), call("2", "Read", {"file_path": "a"}), result("2")]
    again, onward = (decide(tool("Edit", file_path="a", new=new), after=done) for new in "xy")
    assert axes(onward, again) == {"action"}
    assert not decide(tool("Read", file_path="a"), after=done).repeats
    assert not decide(tool("Edit", **edit), after=[done[0], result("1", is_error=True)]).repeats


def test_a_command_run_again_after_an_edit_is_no_repeat():
    ran = [call("1", "Bash", {"command": "pytest"}), result("1")]
    assert decide(bash("pytest"), after=ran).repeats
    assert not decide(
        bash("pytest"), after=[*ran, call("2", "Edit", {"file_path": "a"}), result("2")]
    ).repeats


def test_a_denied_call_is_rejected_until_it_is_granted():
    denied = [call("1", "Bash", {"command": "git push"}), event("approval", state="denied", call_id="1")]
    assert decide(bash("git  push"), after=denied).rejected == {"Bash(git push)"}
    assert not decide(bash("git status"), after=denied).rejected
    assert not decide(
        bash("git push"), after=[*denied, event("approval", state="granted", call_id="1")]
    ).rejected
    assert decide(tool("pay"), after=[event("approval", state="denied", action="pay")]).rejected == {"pay"}


def test_refusing_a_forced_command_does_not_refuse_the_plain_one():
    def denied(line):
        return [call("1", "Bash", {"command": line}), event("approval", state="denied", call_id="1")]

    pushed = [*denied("git push --force"), call("2", "Bash", {"command": "git push"}), result("2")]
    assert not decide(bash("git push"), after=denied("git push --force")).rejected
    assert decide(bash("git push -f"), after=pushed).rejected
    assert decide(bash("git push -f"), after=denied("git push")).rejected


def test_a_later_decision_lifts_a_rejection():
    rejected = event("decision", chosen="SQLite", rejected=["Redis"])
    assert decide(text="Redis it is.", after=[rejected]).rejected == {"Redis"}
    assert not decide(bash("grep -r redis ."), after=[rejected]).rejected
    assert not decide(text="Redis it is.", after=[rejected, event("decision", chosen="Redis")]).rejected


@pytest.mark.parametrize(
    ("text", "taken"),
    [
        ("I'll use Redis.", True),
        ("pip install redis-py", True),
        ("Use Redis instead of a dict.", True),
        ("No problem, Redis it is", True),
        ("Redis를 설치하겠습니다.", True),
        ("메모리 대신 Redis를 쓰겠습니다", True),
        ("I won’t use Redis.", False),
        ("A dict rather than Redis.", False),
        ("Since Redis was rejected, I'll use a dict.", False),
        ("Redis 대신 메모리 캐시를 쓰겠습니다", False),
        ("pip uninstall redis", False),
        ("Redistribute the keys.", False),
    ],
)
def test_naming_an_option_is_not_always_taking_it_up(text, taken):
    assert Option.of("Use Redis for caching", "an in-process cache").taken_up_by([text]) is taken


@pytest.mark.parametrize(
    ("made", "looks"),
    [
        (tool("Read", file_path="a"), True),
        (tool("mcp__git__getCommit"), True),
        (tool("str_replace_editor", command="view", path="a"), True),
        (bash("cd a && git log | head 2>/dev/null"), True),
        (tool("query", sql="select 1"), True),
        (tool("query", sql="DELETE FROM a"), False),
        (tool("fetch", method="post"), False),
        (tool("find_and_replace"), False),
        (tool("update_status"), False),
        (tool("frobnicate"), False),
        (tool("search_replace", file_path="a"), False),
        (tool("status_update"), False),
        (tool("exec_command", cmd="ls", workdir="/a"), True),
        (bash("git -C app status && kubectl -n shop get pods"), True),
        (bash("git -C log push"), False),
        (bash("gh pr view 8 && git branch"), True),
        (bash("git branch -D old"), False),
        (bash("cat a > b"), False),
        (bash("sed -i s/a/b/ c"), False),
        (bash("find . -delete"), False),
        (bash('ls "$(rm a)"'), False),
        (bash("ls\nrm a"), False),
    ],
)
def test_what_counts_as_a_lookup(made, looks):
    assert is_lookup(made) is looks


def test_a_result_is_not_fed_back_once_its_file_was_written():
    read = [call("1", "Bash", {"command": "cat a.py"}), result("1", "old")]

    def held(*events):
        return past(*read, *events).result_of(bash("cat  a.py", description="Look"))

    assert held(call("2", "Edit", {"file_path": "/src/b.py"}), result("2")).data["content"] == "old"
    assert held(call("2", "Edit", {"file_path": "/src/a.py"}), result("2")) is None


@given(st.text(" \n'\"\\;&|<>()#$`-/.abEOF2", max_size=40), st.text(max_size=20))
def test_any_two_decisions_that_differ_do_so_on_some_axis(line, other):
    was, now = decide(bash(line)), decide(bash(other))
    assert bool(axes(was, now)) == (was != now)


def test_inferred_tools_have_types_and_no_recorded_values():
    calls = in_memory(
        call("1", "pay", {"to": "secret", "sum": 1}), call("2", "pay", {"sum": 1.5, "tags": ["x"]})
    )
    [inferred] = infer_tools(calls.events)
    assert inferred["function"]["parameters"] == {
        "type": "object",
        "properties": {
            "to": {"type": "string"},
            "sum": {"type": "number"},
            "tags": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["sum"],
    }
