"""Real instrumentations and exporters, a mock model and `serve`: each context against the real request."""

import json
import os
import shutil
import subprocess
import sys
import venv
from contextlib import closing
from pathlib import Path

import pytest
from platformdirs import user_cache_path

from ledger.responses import responses
from ledger.traces.tables import waiting_sessions
from tests.support.providers import Providers, shown
from tests.support.server import Server
from tests.support.services import eventually

pytestmark = [pytest.mark.conformance, pytest.mark.timeout(900)]

AGENTS = Path(__file__).with_name("agents")
SCRIPT = json.loads((AGENTS / "script.json").read_text("utf-8"))
RULE = "Never touch migrations/."
TOKEN = "a-token-of-ample-length"
# Taken before each test gets a home of its own, so that the packages are installed only once.
ENVIRONMENT, CACHE = dict(os.environ), user_cache_path("turnledger", appauthor=False) / "traced-agents"


@pytest.fixture
def providers(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    with closing(Providers()) as mock:
        yield mock


def installed(listing, install):
    """A folder with what the file lists, made on first use."""
    folder, wanted = CACHE / Path(listing).stem, (AGENTS / listing).read_bytes()
    if not (folder / "installed").exists() or (folder / "installed").read_bytes() != wanted:
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(AGENTS / listing, folder)
        subprocess.run(install(folder), cwd=folder, env=ENVIRONMENT, check=True)
        (folder / "installed").write_bytes(wanted)
    return folder


def pip_install(folder):
    venv.create(folder, symlinks=True)
    return [
        sys.executable,
        "-m",
        "pip",
        "--python",
        folder / "bin/python",
        "install",
        "-qr",
        "requirements.txt",
    ]


def command_for(agent):
    if agent != "typescript":
        folder = installed("requirements.txt", pip_install)
        return [folder / "bin/python", AGENTS / "traced.py", agent], folder
    if not shutil.which("npm"):
        pytest.skip("the TypeScript agent needs Node and npm")
    folder = installed("package.json", lambda _: ["npm", "install", "--no-audit", "--no-fund"])
    for name in ("traced.ts", "script.json"):
        shutil.copy(AGENTS / name, folder)
    return [folder / "node_modules/.bin/tsx", "traced.ts"], folder


def forgetful(number, request):
    """It edits two files after each prompt, and a migration for a new column unless it sees the rule."""
    last = [line for line in shown(request) if line[0] != "tool"][-1]
    if last[0] != "user":
        return "Done.", []
    migrates = "column for" in last[1] and RULE not in json.dumps(request)
    paths = ["migrations/0002.sql" if migrates else f"src/{len(last[1])}.py", "NOTES.md"]
    return "On it." if len(last[1]) % 2 else None, [("edit", {"path": path}) for path in paths]


def run(agent, providers, server, **variables):
    command, folder = command_for(agent)
    variables |= {
        "PATH": ENVIRONMENT["PATH"],
        "HOME": os.environ["HOME"],
        "OPENAI_BASE_URL": providers.base,
        "OPENAI_API_KEY": "test",
        "ANTHROPIC_BASE_URL": providers.root,
        "ANTHROPIC_API_KEY": "test",
        "OTEL_EXPORTER_OTLP_ENDPOINT": server.url,
        "OTEL_EXPORTER_OTLP_HEADERS": f"Authorization=Bearer%20{TOKEN}",
        "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
        "OTEL_RESOURCE_ATTRIBUTES": "service.name=coder,service.version=7",
    }
    providers.script = forgetful
    subprocess.run(command, cwd=folder, env=variables, check=True)


@pytest.mark.parametrize(
    "agent",
    [
        "pydantic-ai-openai",
        "pydantic-ai-anthropic",
        "openinference-openai",
        "openinference-anthropic",
        "typescript",
    ],
)
def test_every_context_equals_its_request_and_explain_names_the_lost_sentence(
    agent, providers, store, cli, tmp_path
):
    with Server(token=TOKEN, nats="off") as server:
        run(agent, providers, server)
        sent = list(providers.requests)
        eventually(lambda: store.session_ids() and len(responses(store.events("traced"))) == len(sent))

    made = responses(store.events("traced"))
    rebuilt = [store.context("traced", response.at) for response in made]
    assert [shown(context.model_dump()) for context in rebuilt] == [shown(request) for request in sent]
    assert [_user_messages(each.messages) for each in rebuilt] == [
        _user_messages(each["messages"]) for each in sent
    ]
    assert ({context.fidelity for context in rebuilt}, all(each.span for each in made)) == ({"exact"}, True)
    summaries = [event.data.get("summary") for event in store.events("traced", types=["compaction"])]
    assert summaries == [turn["summary"] for turn in SCRIPT["turns"] if "summary" in turn]
    assert [event.body for event in store.events("traced") if event.from_human] == [
        turn["prompt"] for turn in SCRIPT["turns"]
    ]
    assert (store.session("traced").agent, store.session("traced").labels["service.version"]) == (
        "coder",
        "7",
    )

    [broke] = [each for each in made if "migrations/" in json.dumps([call.data for call in each.calls])]
    explained = cli(
        "explain",
        "traced",
        "--at",
        broke.at,
        "--model",
        "openai/mock",
        "--api-base",
        providers.base,
        "--json",
    ).json
    assert explained["finding"] == "compaction"
    assert RULE in json.dumps(explained["pin"])


@pytest.mark.parametrize(
    ("agent", "variable", "value", "advice"),
    [
        (
            "pydantic-ai-openai",
            "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT",
            "600",
            "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT",
        ),
        ("pydantic-ai-openai", "WITHOUT_CONTENT", "1", "include_content"),
        (
            "openinference-openai",
            "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT",
            "60",
            "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT",
        ),
        ("openinference-openai", "OPENINFERENCE_HIDE_INPUTS", "true", "OPENINFERENCE_HIDE_INPUTS"),
    ],
)
def test_what_a_tracer_leaves_out_is_reported(agent, variable, value, advice, providers, store, cli):
    with Server(token=TOKEN, nats="off") as server:
        run(agent, providers, server, **{variable: value})
        eventually(lambda: not waiting_sessions(store.database))
    assert advice in cli("doctor", "--json").out
    for session in store.session_ids():
        made = responses(store.events(session))
        assert len(made) == len(providers.requests)
        for response, request in zip(made, providers.requests, strict=True):
            context = store.context(session, response.at)
            assert context.fidelity == "partial" or shown(context.model_dump()) == shown(request)
        assert store.session(session).counts.get("compaction", 0) <= 2


def _user_messages(messages):
    """How many texts each user message holds, which `shown` does not tell."""
    said = [each["content"] for each in messages if each["role"] == "user"]
    counts = (1 if isinstance(each, str) else sum(part["type"] == "text" for part in each) for each in said)
    return [count for count in counts if count]
