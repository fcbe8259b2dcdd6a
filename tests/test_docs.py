"""The manual's snippets run, its commands and options exist, and its links lead somewhere."""

import io
import json
import os
import re
import runpy
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from typer.main import get_command

from api.cli.app import create_cli
from ledger.settings import EnvSettings
from replayer.providers.target import Target
from scripts import command_reference, python_reference
from tests.support import spans
from tests.support.model import calling, seen
from tests.support.services import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
README, CODING, PRODUCTION = PAGES[0], *sorted(ROOT.glob("docs/tutorial-*.md"))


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


@pytest.mark.parametrize(
    ("script", "page"), [(command_reference, "commands.md"), (python_reference, "python-reference.md")]
)
def test_the_references_are_current(script, page):
    assert "\n".join(script.reference()) == (ROOT / "docs" / page).read_text(), "run `make docs`"


def test_the_readme_lists_every_page():
    listed = re.findall(r"\(docs/([\w-]+\.md)\)", README.read_text().partition("## Manual")[2])
    assert sorted(listed) == [page.name for page in PAGES[1:]]


def test_the_table_of_settings_has_those_of_the_code():
    read = set()
    for file in (file for package in ("api", "ledger", "probes") for file in (ROOT / package).rglob("*.py")):
        read.update(re.findall(r'"TURNLEDGER_([A-Z_]+)"', source := file.read_text()))
        if "(EnvSettings)" in source:
            import_module(".".join(file.relative_to(ROOT).with_suffix("").parts))
    read.update(name.upper() for settings in EnvSettings.__subclasses__() for name in settings.model_fields)
    first_column = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    assert sorted(re.findall(r"\w+", " ".join(first_column))) == sorted(read)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page != PRODUCTION and blocks(page, "python")],
    ids=lambda page: page.name,
)
def test_python_snippets_run(page, tmp_path):
    program = "\n".join(blocks(page, "python"))
    environment = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    ran = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr


@pytest.fixture
def follow(cli, capfd, tmp_path, monkeypatch):
    """Does as a tutorial says, in an empty folder, and gives all that was printed.

    A block is saved if the sentence before it names a file. Any other is run, or else must have been printed.
    """

    def run(line):
        match shlex.split(line):
            case ["export", assignment]:
                monkeypatch.setenv(*assignment.split("="))
                return ""
            case ["python", file]:
                runpy.run_path(file)
                return capfd.readouterr().out
            case ["echo", text, "|", *command]:
                monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
                return run(shlex.join(command))
            case ["turnledger", *arguments]:
                outcome = cli(*arguments)
                assert outcome.code in (0, 1), outcome.out + outcome.err
                return outcome.out
        pytest.fail(f"cannot run {line}")

    def follow(page):
        printed = []
        steps = re.findall(r"(?:as `(\S+)`:\n\n)?^```(\w+)\n(.*?)^```", page.read_text(), re.S | re.M)
        for file, language, text in steps:
            if file:
                Path(file).write_text(text)
            elif language == "sh":
                printed.append("".join(map(run, text.splitlines())))
            else:
                assert unspaced(text) in unspaced(printed[-1])
        return "".join(printed)

    (tmp_path / "tutorial").mkdir()
    monkeypatch.chdir(tmp_path / "tutorial")
    return follow


def unspaced(text):
    return " ".join(text.split())


def test_the_coding_tutorial_gives_the_readmes_finding_and_restores_the_rule(follow):
    assert unspaced(blocks(README, "text")[0]) in unspaced(follow(CODING))


def test_the_production_tutorial_leads_to_a_prompt_that_passes(model, without_http, follow, cli):
    def script(request):
        knows = "$500" in seen(request)
        if "Summarise" in seen(request):
            quotes = knows and "word for word" in seen(request)
            return "A customer claims $900." + " Never refund more than $500." * quotes
        return calling("escalate" if knows else "refund", amount=900)

    model.script = script
    follow(PRODUCTION)
    Path("prompt.txt").write_text("Summarise the conversation.")
    assert cli("gate", "support-7", "--compactor", "prompt.txt").code == 1


def test_the_readmes_audit_of_traces_needs_no_set_up(cli, tmp_path, monkeypatch):
    said = [{"role": "user", "content": "Never refund more than $500."}]
    summary = [{"role": "user", "content": "Summary so far: a customer claims $900."}]
    calls = [(messages, {"role": "assistant", "content": "Noted."}) for messages in (said, summary)]
    monkeypatch.chdir(tmp_path)
    Path("traces.json").write_text(json.dumps(spans.export(spans.spans_of(calls))))
    [compaction] = cli(*blocks(README, "sh")[-1].split()[1:], "--json").json["compactions"]
    assert [finding["quote"] for finding in compaction["findings"]] == [said[0]["content"]]
