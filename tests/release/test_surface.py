"""A program written against a release keeps working. The files of a release are never rewritten."""

from pathlib import Path

import pytest
import yaml

from api.cli.app import create_cli
from tests.release import breaks, surface

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/routes.yaml"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
COMPARE = {"routes": breaks.in_routes, "commands": breaks.in_commands, "python": breaks.in_python}


def pinned(release, part, old="", new=""):
    text = (release / f"{part}.yaml").read_text(encoding="utf-8")
    assert old in text
    return yaml.load(text.replace(old, new), yaml.CSafeLoader)


@each_release
def test_routes_stay(release, client):
    assert list(breaks.in_routes(pinned(release, "routes"), surface.routes(client.app.openapi()))) == []


@each_release
def test_commands_stay(release):
    assert list(breaks.in_commands(pinned(release, "commands"), surface.commands(create_cli()))) == []


@each_release
def test_python_names_stay(release):
    names = pinned(release, "python")
    assert list(breaks.in_python(names, surface.python(names))) == []


@pytest.mark.parametrize(
    ("part", "old", "new", "noticed"),
    [
        ("routes", "POST /v1/gates:", "POST /v1/gate:", "POST /v1/gates is gone"),
        ("routes", "'202': Job", "'200': Job", "POST /v1/replays: status 202 is gone"),
        ("routes", "fidelity!:", "quality!:", "200.fidelity is gone"),
        ("routes", "violations:", "broken:", "POST /v1/checks: 200.rules[].violations is gone"),
        (
            "routes",
            "per_compaction:",
            "per_compaction!:",
            "POST /v1/gates: body.per_compaction is now required",
        ),
        ("routes", "integer = 100", "integer = 50", "parameters.limit defaults to 50, not 100"),
        ("routes", ":before ", "", "parameters.history is no longer :before"),
        ("commands", "turnledger gate:", "turnledger gates:", "turnledger gate is gone"),
        ("commands", "--fresh:", "--anew:", "turnledger replay: --fresh is gone"),
        ("commands", " -o:", ":", "turnledger advise: -o is gone"),
        ("commands", "--at:", "--at!:", "turnledger replay: --at is now required"),
        ("commands", " repeated", "", "turnledger check: 1 is no longer repeated"),
        ("commands", "= 8000", "= 8080", "turnledger serve: --port defaults to 8080, not 8000"),
        ("python", "ledger:Redactor:", "ledger:Mask:", "ledger:Redactor is gone"),
        ("python", "tool_result:", "result:", "ledger:Recorder.tool_result is gone"),
        ("python", "role, content", "content, role", "ledger:Recorder.message: its positional parameters"),
        ("python", "history='compacted'", "history='full'", "history defaults to 'full', not 'compacted'"),
        ("python", "at=None", "at", "ledger.store:Store.context: at is now required"),
    ],
)
def test_a_break_is_noticed(part, old, new, noticed):
    found = COMPARE[part](pinned(RELEASES[0], part), pinned(RELEASES[0], part, old, new))
    assert any(noticed in each for each in found)
