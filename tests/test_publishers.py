"""Ways to record without the full installation: the light client, the examples and the JSON Schema."""

import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from contextlib import nullcontext

import pytest
from jsonschema import Draft202012Validator

from ledger import Recorder
from ledger.errors import BadInput, Unavailable
from ledger.validation import validate
from tests.support.nats import Nats, contents, count
from tests.support.server import Server
from tests.support.services import ROOT, eventually, need

IN_THE_CLIENT = """
import importlib, pkgutil, sys
for name in "api probes replayer sqlalchemy alembic litellm scipy rich typer".split():
    sys.modules[name] = None
import ledger, turnledger
assert ledger.__file__.startswith(sys.argv[1]) and turnledger.__file__.startswith(sys.argv[1])
for module in pkgutil.walk_packages(ledger.__path__, "ledger."):
    if not module.name.startswith("ledger.frameworks."):
        importlib.import_module(module.name)
with turnledger.Recorder(sys.argv[2], session="light", redact=True) as log:
    log.message("user", "hi")
    log.flush()
try:
    ledger.Recorder("sqlite:///ledger.db", session="light")
except ValueError as error:
    print(error)
try:
    from turnledger import Ledger
except ImportError as error:
    print(error)
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_examples_publish(store, tmp_path):
    need("curl")
    with Nats(tmp_path / "nats") as nats, Server(nats=nats.url, token="t" * 32) as server:
        env = server.env | {"TURNLEDGER_URL": server.url, "NO_PROXY": "127.0.0.1"}
        for command in (["sh", "examples/publish.sh"], [need("node"), "examples/publish.mjs"]):
            assert json.loads(run(*command, cwd=ROOT, env=env))["stored"] == 2
        run(sys.executable, "examples/publish_nats.py", cwd=ROOT, env=env)
        eventually(lambda: count(store) == 6)
    assert store.session_ids() == ["from-curl", "from-javascript", "from-nats"]


def test_a_recorder_over_http_outlives_a_wrong_token_and_a_restart(store, cli, monkeypatch):
    with Server(token="t" * 32) as server:
        with Recorder(server.url, session="s", token="t" * 32) as log:
            log.message("user", "x" * 5_000_000)
            log.message("robot", "refused")
            with pytest.raises(Unavailable, match=r"data\.role"):
                log.flush(timeout=120)
            server.kill()
            log.message("user", "while down")
            server.start()
            log.flush(timeout=120)
        with Recorder(server.url, session="s") as log:
            log.message("user", "without a token")
        with pytest.raises(Unavailable, match="write scope"):
            log.flush(timeout=0)
        Recorder(server.url, session="s", token="t" * 32).close()
        assert len(contents(store, "s")) == 2  # Another login's events wait until someone sends them.
        [waiting] = cli("spool", "--json").json["items"]
        monkeypatch.setenv("TURNLEDGER_TOKEN", "t" * 32)
        assert cli("spool", "--send", server.url, "--from", waiting["folder"]).code == 0
    assert [text[:15] for text in contents(store, "s")] == ["x" * 15, "while down", "without a token"]


def test_the_light_client_records_without_the_rest(tmp_path):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT / "client")
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        assert not [
            name
            for name in wheel.namelist()
            if not re.match("ledger/(?!store|importers)|turnledger(_client|/__init__|/py.typed)", name)
        ]
    with Nats(tmp_path / "nats") as nats:
        env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        said = run(sys.executable, "-c", IN_THE_CLIENT, tmp_path / "site", nats.url, cwd=tmp_path, env=env)
    assert said.count("install turnledger in place of turnledger-client") == 2


def test_the_light_client_has_the_same_version_and_requirements():
    full, light = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (ROOT, ROOT / "client")
    )
    assert light["version"] == full["version"]
    assert set(light["dependencies"]) < set(full["dependencies"])


def test_the_published_schema_is_current(cli, client):
    published = json.loads((ROOT / "docs/event.schema.json").read_text())
    advice = "run `turnledger schema > docs/event.schema.json`"
    assert cli("schema").json == client.get("/v1/schema").json() == published, advice


@pytest.mark.parametrize(
    ("change", "is_valid"),
    [
        ({}, True),
        ({"data": {"role": "user", "content": [{"type": "text", "text": "hi"}], "mine": 1}, "n": 1}, True),
        ({"type": "other", "data": [1]}, True),
        ({"type": "constraint", "data": {"id": "r", "kind": "omission", "text": "t", "reply": "x"}}, True),
        ({"type": "compaction", "data": {"context": [{"ref": "e1"}, {"opaque": True}]}}, True),
        ({"type": "tool_call"}, False),
        ({"type": "nope"}, False),
        ({"data": {"role": "robot", "content": ""}}, False),
        ({"session": "a/b"}, False),
        ({"session": ".."}, False),
        ({"id": ""}, False),
        ({"n": 0}, False),
    ],
)
def test_the_schema_and_the_ledger_agree(change, is_valid):
    schema = json.loads((ROOT / "docs/event.schema.json").read_text())
    event = {"session": "s", "type": "message", "data": {"role": "user", "content": "hi"}} | change
    assert Draft202012Validator(schema).is_valid(event) == is_valid
    with nullcontext() if is_valid else pytest.raises(BadInput):
        validate(event)
