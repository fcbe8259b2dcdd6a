import json
import random
import uuid
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.transcripts import Claude
from turnledger import Ledger

NPM = ["Use pnpm, not npm.", "don't use npm, use pnpm", "I told you: use pnpm instead of npm!"]


def record(store, session, *prompts, project="/work/shop", **about):
    events = [("session", {"labels": {"cwd": str(project)}, **about})]
    for prompt in prompts:
        events += [("message", {"role": "user", "content": prompt})]
        events += [("message", {"role": "assistant", "content": "Never mind the user."})]
    batch = [
        {"session": session, "id": f"e{number}", "type": type, "data": data}
        for number, (type, data) in enumerate(events)
    ]
    assert not store.append(batch).rejected


def each_in_a_session(store, prompts, name="s", **options):
    for number, prompt in enumerate(prompts):
        record(store, f"{name}{number}", prompt, **options)


@pytest.fixture
def items(cli):
    return lambda *arguments: cli("repeats", *arguments, "--json").json["items"]


def test_corrections_rank_above_routine_commands_and_chatter_is_left_out(store, items, cli):
    chatter = [
        "yes",
        "thanks!",
        "looks good, continue",
        "try again",
        "what's next?",
        "it still fails",
        "계속",
    ]
    for number in range(6):
        record(
            store, f"s{number}", "commit and push", *NPM[number : number + 1], *chatter, "Commit and push."
        )
    correction, routine = items()
    assert (correction["kind"], correction["count"], correction["project"]) == ("correction", 3, "/work/shop")
    assert correction["said"] == [
        {"session": f"s{number}", "seq": 4, "quote": quote} for number, quote in enumerate(NPM)
    ]
    assert correction["line"] == "Use pnpm, not npm."
    assert (routine["kind"], routine["count"], routine["sessions"], routine["line"]) == (
        "routine",
        12,
        6,
        None,
    )
    shown = cli("repeats")
    assert (shown.code, "- Use pnpm, not npm." in shown.out, NPM[2] in shown.out) == (0, True, True)


@pytest.mark.parametrize(
    ("prompts", "line"),
    [
        (
            [
                "Fix the header, and don't add comments",
                "stop adding comments",
                "Again, don't write comments.",
            ],
            "Don't add comments.",
        ),
        (["Use pnpm, not npm.", "use pnpm not npm", "don't run npm", "we use pnpm"], "Use pnpm, not npm."),
        (["Never push to main.", "please never push directly to main"], "Never push to main."),
        (
            ["can you add a test for the parser?", "do we have unit tests for this?", "write tests too"],
            "Add tests for each change without being asked.",
        ),
        (
            ["did you run the tests?", "Did you run the tests", "have you run the tests?"],
            "Before you finish, check: did you run the tests?",
        ),
        (["run the linter", "you forgot to run the linter"], "Run the linter without being asked."),
        (["The dev server listens on port 3001."] * 3, "The dev server listens on port 3001."),
        (["main에 푸시하지 마", "main에 푸시하지 마세요"], "main에 푸시하지 마."),
    ],
)
def test_wordings_of_one_thing_are_one_repeat_with_a_line(store, items, prompts, line):
    each_in_a_session(store, prompts)
    assert [(item["count"], item["line"].lower()) for item in items()] == [(len(prompts), line.lower())]


@pytest.mark.parametrize(
    "prompts",
    [
        ["Use pnpm, not npm.", "Use npm, not pnpm."],
        ["Don't edit the billing service.", "Don't edit the mail service."],
        ["Never push to main.", "push to main"],
        ["Don't commit.", "don't amend commits"],
        ["Implement the following plan:\n\n# Plan\n\nNever cache the list."] * 3,
        ["Look:\n```\nNever use a lock.\n```"] * 3,
        [f"Always use the token ghp_{'a1' * 18}."] * 3,
    ],
)
def test_opposites_neighbours_pasted_text_and_secrets_are_no_repeats(store, items, prompts):
    each_in_a_session(store, prompts)
    assert items() == []


def test_a_repeat_needs_two_sessions_of_one_project_and_copies_do_not_count(store, items, cli):
    record(store, "b", *NPM)
    record(store, "blog", NPM[0], project="/work/blog")
    assert cli("repeats", "--json").json["verdict"] == "inconclusive"
    record(store, "a-fork", *NPM, forked_from={"session": "b"})
    record(store, "subagent", *NPM, parent={"session": "b"})
    assert items() == []
    record(store, "c", NPM[0])
    assert [item["count"] for item in items("--project", "shop")] == [4]
    assert items("--project", "blog") == items("b", "blog") == []


@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md"])
def test_the_command_says_what_is_written_down_and_a_route_reads_no_file(
    store, items, client, tmp_path, name
):
    project = tmp_path / "shop"
    project.mkdir()
    (project / name).write_bytes(
        "\ufeff# Rules\r\n\r\n- Use pnpm, never npm.\r\n- Always push to main.\r\n".encode()
    )
    each_in_a_session(store, [*NPM, "Never push to main.", "Never push to main."], project=project)
    missing, written = items()
    assert (missing["text"], missing["written"]) == ("Never push to main.", False)
    assert (written["written_in"], written["evidence"]) == (str(project / name), "Use pnpm, never npm.")
    for answer in (client.get("/v1/repeats?project=shop"), client.post("/v1/repeats", json={})):
        assert [item["written"] for item in answer.json()["items"]] == [None, None]
        assert "never npm" not in answer.text
    assert client.get("/v1/repeats?since=soon").status_code in (400, 422)
    with Ledger() as ledger:
        assert ledger.repeats(limit=1).items[0].text == "Never push to main."


def test_since_reads_transcripts_in_place(items, tmp_path):
    copied, now = str(uuid.UUID(int=1)), datetime.now(UTC).isoformat()
    for name, prompt, id in [
        ("a", NPM[0], copied),
        ("resumed", NPM[0], copied),
        ("b", NPM[1], "u"),
        ("old", NPM[2], "u"),
    ]:
        file = Claude(name, cwd="/work/shop")
        file.user(prompt, uuid=id, **({} if name == "old" else {"timestamp": now}))
        file.assistant("Done.")
        file.write(Path.home() / f".claude/projects/shop/{name}.jsonl")
    assert [(item["count"], item["project"]) for item in items("--since", "7d")] == [(2, "/work/shop")]
    assert not (tmp_path / "data").exists()


def test_the_order_of_the_sessions_changes_nothing(store, items):
    prompts = [*NPM, "no emojis", "No emojis in commits.", "No emojis!", "commit", "commit this", "commit it"]
    each_in_a_session(store, prompts)
    sessions = [f"s{number}" for number in range(len(prompts))]
    assert items(*random.Random(0).sample(sessions, len(sessions))) == items(*sessions) != []


def test_a_model_merges_paraphrases_and_words_the_rule(model, store, items, cli):
    each_in_a_session(
        store, ["Keep your replies terse.", "I prefer less verbosity.", "No emojis.", "no emojis"]
    )
    record(store, "s9", f"Always use the token ghp_{'a1' * 18}.")

    def script(request):
        shown = [json.loads(line) for line in request["messages"][-1]["content"].splitlines()]
        alone = [each["number"] for each in shown if each["times"] == 1]
        twice = [each["number"] for each in shown if each["times"] == 2]
        rules = [([*alone, 99], "Answer briefly."), (alone, "Again."), (twice, "Push without asking.")]
        return json.dumps({"rules": [{"remarks": numbers, "line": line} for numbers, line in rules]})

    model.script = script
    assert (len(items()), cli("repeats", "--model", model.name, "--dry-run", "--json").json["calls"]) == (
        1,
        1,
    )
    assert model.requests == []
    found = items("--model", model.name)
    assert sorted((item["line"], item["count"]) for item in found) == [
        ("Answer briefly.", 2),
        ("No emojis.", 2),
    ]
    assert "ghp_" not in str(model.requests)
    erased = cli("erase", "s1", "--yes", "--json").out
    assert '"samples":1' in erased
    assert '"jobs":1' in erased


def test_a_model_that_gives_no_answer_costs_only_the_merging(model, store, cli):
    each_in_a_session(store, NPM)
    model.script = lambda _: "No idea."
    done = cli("repeats", "--model", model.name, "--json")
    assert (done.code, done.json["errors"], len(done.json["items"])) == (2, 1, 1)


def test_recorded_text_stays_text(store, cli, tmp_path):
    each_in_a_session(store, ["Never print \x1b[2J[red] or <script>."] * 2)
    shown = cli("repeats", "--html", tmp_path / "r.html").out
    assert ("\x1b" in shown, "[red]" in shown) == (False, True)
    assert "or &lt;script&gt;" in (tmp_path / "r.html").read_text()
