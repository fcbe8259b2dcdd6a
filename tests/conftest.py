import gc
import json
import os
import shutil
import sys
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from ledger.store import Store
from ledger.store.database import sqlite_file
from tests.support.markers import needs_services
from tests.support.services import Postgres

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in filter(needs_services, items):
        item.add_marker("services")
    # The collector would spend an eighth of the run on walking the imported libraries.
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def private_environment(tmp_path, monkeypatch, pytestconfig):
    """No test sees the real home folder, settings or keys."""
    prefixes = ("TURNLEDGER_", "CLAUDE", "CODEX_", "PI_", "XDG_", "OPENAI_", "ANTHROPIC_")
    for name in list(os.environ):
        if name.startswith(prefixes) or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TURNLEDGER_DB", f"sqlite:///{tmp_path}/data/ledger.db")
    monkeypatch.setenv("TURNLEDGER_NATS", "off")
    monkeypatch.setenv("COLUMNS", "160")
    # Or matplotlib would scan every font again in each new home folder.
    monkeypatch.setenv("MPLCONFIGDIR", str(pytestconfig.rootpath / ".matplotlib_cache"))


@pytest.fixture(scope="session")
def postgres():
    cluster = Postgres("fsync=off")  # Synced, its hundreds of databases take half a minute to remove.
    yield cluster
    cluster.remove()


@pytest.fixture(scope="session")
def open_store(tmp_path_factory):
    """A new SQLite ledger starts as a copy of an empty one, since migrating takes longer than most tests."""
    empty = tmp_path_factory.mktemp("empty") / "ledger.db"
    Store(f"sqlite:///{empty}").close()

    def open_store(url):
        if (file := sqlite_file(url)) and not file.exists():
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            shutil.copy(empty, file)
        return Store(url)

    return open_store


@pytest.fixture
def store(private_environment, open_store):
    """The ledger that `cli` and `client` use: SQLite, unless the test also asks for `db_url` first."""
    with open_store(os.environ["TURNLEDGER_DB"]) as store:
        yield store


@pytest.fixture(params=["sqlite", "postgresql"])
def db_url(request, private_environment, monkeypatch):
    """Runs a test once on each store."""
    if request.param == "postgresql":
        monkeypatch.setenv("TURNLEDGER_DB", request.getfixturevalue("postgres").new_database())
    return os.environ["TURNLEDGER_DB"]


@pytest.fixture
def any_store(db_url, open_store):
    with open_store(db_url) as store:
        yield store


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capfd, monkeypatch):
    """Runs `turnledger` in this process."""
    from api.main import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["turnledger", *map(str, arguments)])
        capfd.readouterr()
        try:
            main()
            code = 0
        except SystemExit as stop:
            code = stop.code or 0
        return Outcome(code, *capfd.readouterr())

    return run


@pytest.fixture
def wiring(private_environment, open_store):
    from ledger.wiring import Wiring

    open_store(os.environ["TURNLEDGER_DB"]).close()
    wiring = Wiring()
    yield wiring
    wiring.store.close()


@pytest.fixture
def client(wiring):
    """The HTTP app in this process, without the workers."""
    from fastapi.testclient import TestClient

    from api.server.app import create_app

    with TestClient(create_app(wiring), base_url="http://127.0.0.1") as client:
        yield client


@pytest.fixture
def model(private_environment, monkeypatch):
    """A scripted model, set as the default one. Ask for it before `wiring` or `client`."""
    from tests.support.model import ScriptedModel

    model = ScriptedModel()
    monkeypatch.setenv("TURNLEDGER_MODEL", model.name)
    monkeypatch.setenv("TURNLEDGER_API_BASE", model.base)
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    yield model
    model.close()


@pytest.fixture
def without_http(model, request, monkeypatch):
    """For tests of many calls: `model` answers directly, unless the test is marked `through_litellm`."""
    from replayer.providers.target import load_litellm

    if "through_litellm" not in request.keywords:
        monkeypatch.setattr(load_litellm(), "completion", model.completion)
