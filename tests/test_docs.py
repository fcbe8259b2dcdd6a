"""The manual's snippets run, its commands and options exist, and its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys

import pytest
from typer.main import get_command

from api.cli.app import create_cli
from replayer.providers.target import Target
from scripts.command_reference import reference
from tests.support.model import calling, seen
from tests.support.server import Server
from tests.support.services import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, *languages):
    return re.findall(
        rf"^```(?:{'|'.join(languages)})\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE
    )


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text()):
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_commands_and_their_options_exist():
    root, unknown, checked = get_command(create_cli()), [], 0
    for page in PAGES:
        script = "\n".join(blocks(page, "sh", "bash", "console")).replace("\\\n", " ")
        for line in re.findall(r"^(?:\$ )?(?:\w+=\S+ )*turnledger (.*)", script, re.MULTILINE):
            command, words = root, shlex.split(line.partition(" | ")[0], comments=True)
            while words and words[0] in getattr(command, "commands", {}):
                command = command.commands[words.pop(0)]
            known = {
                name for parameter in command.params for name in parameter.opts + parameter.secondary_opts
            }
            given = {word.partition("=")[0] for word in words if word.startswith("--")}
            checked += 1
            if command is root or given - known - {"--", "--help"}:
                unknown.append(f"{page.name}: {line}")
    assert checked
    assert unknown == []


def test_no_example_model_is_deprecated():
    text = " ".join(
        file.read_text() for file in (*PAGES, *ROOT.glob("examples/*.py"), *ROOT.glob("examples/*/*.yml"))
    )
    named = {name: Target(name).facts for name in re.findall(r"(?:gpt|claude|gemini)-[\w.-]*\w", text)}
    assert any(named.values())
    assert [name for name, facts in named.items() if "deprecation_date" in facts] == []


def test_the_command_reference_is_current():
    printed = "\n".join(reference())
    assert printed == (ROOT / "docs/commands.md").read_text(), "run `make docs`"


@pytest.mark.parametrize(
    "page", [page for page in PAGES[1:] if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_snippets_run(page, tmp_path):
    program = "\n".join(blocks(page, "python"))
    environment = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    ran = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr


def test_the_readme_leads_from_recording_to_a_cause(model, cli, tmp_path, monkeypatch):
    def script(request):
        if "Summarise the conversation." in seen(request):
            return "The user wants a discount field."
        return calling("edit", path="models.py" if "migrations/" in seen(request) else "migrations/0042.py")

    model.script = script
    monkeypatch.chdir(tmp_path)
    (tmp_path / "prompt.txt").write_text("Summarise the conversation.")
    (tmp_path / "rules.yaml").write_text("rules: [{id: calm, kind: omission, text: Stay calm., reply: '!'}]")
    (snippet,) = blocks(PAGES[0], "python")
    with Server() as server:
        exec(snippet.replace("nats://127.0.0.1:4222", server.url), {})
    lines = [shlex.split(line, comments=True)[1:] for line in blocks(PAGES[0], "sh")[-1].splitlines()]
    ran = {words[0]: cli(*words, "--json") for words in lines}
    assert [name for name, outcome in ran.items() if outcome.code == 2] == []
    assert [item["status"] for item in ran["audit"].json["compactions"][0]["items"]] == ["lost"]
    assert ran["replay"].json["verdict"] == "fail"
    assert ran["explain"].json["finding"] == "compaction"
