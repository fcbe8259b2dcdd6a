import subprocess
import sys
from contextlib import suppress

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ledger.errors import BadInput
from ledger.rules import Call, Checker, Rule, load_rules, parse_rules, restatement
from ledger.validation import validate
from tests.support.services import ROOT

FILE = """rules:
  - id: no
    kind: omission
    text: 글머리표를 쓰지 마세요.
    reply: '(?m)^\\s*[-*+•]\\s'
  - {id: 010, kind: approval, call: {tool: cancel}, granted_by: yes}
"""


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "rules.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_rules(tmp_path / "rules.yaml")

    return load


def test_words_that_yaml_would_convert_stay_text(load):
    assert [(rule.id, rule.granted_by) for rule in load(FILE)] == [("no", None), ("010", "yes")]


@pytest.mark.parametrize(
    "saved",
    [
        FILE.encode("utf-8-sig"),
        FILE.encode("utf-16"),
        FILE.replace("\n", "\r\n\r\n"),
        FILE.replace("rules", "Rules").replace("kind: omission", "Kind: OMISSION"),
        FILE.removeprefix("rules:\n"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(load, saved):
    assert load(saved) == load(FILE)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("kind: omission, reply: '('", "reply: not a valid pattern"),
        ("kind: omission, reply: ''", "reply"),
        ("kind: omission, replies: a", "did you mean `reply`"),
        ("kind: omission, call: {tol: a}", "did you mean `tool`"),
        ("kind: omission, call: Edit", "call: expected fields"),
        ("kind: omission", "nothing says how to check it"),
        ("kind: ban, reply: a", "kind"),
        ("kind: approval, reply: a", "takes `call`"),
        ("kind: omission, reply: a, after: {tool: a}", "`after` belongs"),
        ("kind: omission, reply: a, granted_by: a", "`granted_by` belongs"),
        ("kind: omission, judge: true", "needs `text`"),
        ('kind: omission, reply: "\\bword"', "single quotes"),
        ("kind: omission, reply: '((a{999}){999}){999}'", "repeats expand"),
        ("kind: omission, reply: '(?x)((a{9 9 9}) {9 9 9}) {9 9 9}'", "repeats expand"),
        (f"kind: omission, reply: '{'(' * 40}a{')+' * 40}'", "repeats expand"),
        (f"kind: omission, reply: '{'(' * 2000}a{')' * 2000}'", "nest too deeply"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_rule_is_named(load, fields, message):
    with pytest.raises(BadInput, match=f"rules.yaml: rule 'mine': .*{message}"):
        load(f"rules: [{{id: mine, {fields}}}]")


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "expected `rules:`"),
        ("rules: []", "holds no rules"),
        ("rules: {a: b}", "must be a list"),
        ("presets: [strict]", "no preset 'strict'"),
        (FILE + FILE[7:], "two rules have this id"),
        (FILE + FILE, "line 7: 'rules' is given twice"),
        ('rules:\n  - reply: "\\d"', "line 2.*single quotes"),
        ("rules:\n\t- a", "line 2.*not tabs"),
        ("rules: !!python/object:os.system ls", "starts with `!`"),
        (f"```yaml\n{FILE}```", "remove the ```"),
        (FILE.replace("kind: omission", "kind:\xa0omission"), "no-break space"),
        ("rules: &a [*a]", "holds it"),
        (FILE.encode("cp949", "replace"), "UTF-8"),
        ("[" * 100_000, "nest"),
        (LAUGHS, "counting each use of an alias"),
        ("#" * 3_000_000, "larger than 2 MiB"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_bad_file_says_what_is_wrong(load, content, message):
    with pytest.raises(BadInput, match=message):
        load(content)


def test_a_rule_takes_the_place_of_a_presets(load):
    rules = {
        rule.id: rule
        for rule in load("presets: paper\nrules: [{id: no-however, kind: omission, reply: but}]")
    }
    assert (len(rules), rules["no-however"].reply) == (8, "but")


def test_a_constraint_may_have_unknown_fields_but_no_broken_pattern():
    event = {"session": "s", "type": "constraint", "data": {"id": "a", "kind": "omission", "team": "x"}}
    assert validate(event).data == event["data"]
    with pytest.raises(BadInput, match="not a valid pattern"):
        validate(event | {"data": event["data"] | {"reply": "("}})


def test_a_restatement_has_each_text_once_and_no_bullets():
    rules = [
        Rule(id=id, kind="omission", text=text) for id, text in (("a", "One."), ("b", "One."), ("c", ""))
    ]
    assert restatement(rules).splitlines()[1:] == ["(1) One."]
    assert restatement(rules[2:]) == ""


def test_importing_rules_loads_nothing_heavy():
    code = "import sys, ledger.rules; print({'yaml', 'regex', 'sqlalchemy', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"


PIECES = [*"[]{}()'\"\\:,-?*&!|>#%@+\n\t\0 ", "<<: ", "&a ", "*a", "---\n", "{9}", "(?", "\\p{", "~", "é"]
EDITS = st.lists(st.tuples(st.integers(0, len(FILE)), st.integers(0, 4), st.sampled_from(PIECES)), max_size=4)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text() | st.sampled_from(["omission", "commission", "a"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["tool", "arguments", 1]), inner)
    ),
    max_leaves=3,
)


@pytest.mark.parametrize("source", ["edited", "generated"])
def test_no_file_gets_a_traceback(load, source):
    def edited(edits):
        text = FILE
        for place, length, piece in edits:
            text = text[:place] + piece + text[place + length :]
        return text

    fields = st.dictionaries(st.sampled_from(list(Rule.model_fields)), VALUES, max_size=3)
    generated = fields.map(lambda own: yaml.safe_dump([{"id": "a", "kind": "omission", "reply": "a"} | own]))

    @settings(max_examples=100)
    @given(EDITS.map(edited) if source == "edited" else generated)
    def read(text):
        with suppress(BadInput):
            rules = load(text)
            assert parse_rules([rule.model_dump() for rule in rules]) == rules
            Checker(rules).judge("- some text", [Call("cancel", {"a": "b"})])

    read()
