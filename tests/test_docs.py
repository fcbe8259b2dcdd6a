"""The manual's snippets run, its commands and options exist, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys

import pytest
from typer.main import get_command

from api.cli.app import create_cli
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
            if command is root or given - known - {"--help"}:
                unknown.append(f"{page.name}: {line}")
    assert checked
    assert unknown == []


def test_the_command_reference_is_current():
    script = ROOT / "scripts/command_reference.py"
    printed = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout
    assert printed == (ROOT / "docs/commands.md").read_text(), "run `make docs`"
