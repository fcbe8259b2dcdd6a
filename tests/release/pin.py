"""Write a release's files: `python -m tests.release.pin FOLDER`, with that release's code."""

import os
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import yaml
from fastapi.testclient import TestClient

from api.cli.app import create_cli
from api.server.app import create_app
from api.server.jobs import run_next
from ledger.wiring import Wiring
from tests.release import surface
from tests.release.jobs import REQUESTS, script
from tests.support.model import ScriptedModel
from tests.support.services import ROOT
from tests.support.sessions import record_cache_session


def pin(folder, database):
    model = ScriptedModel()
    model.script = script
    os.environ.update(
        TURNLEDGER_DB=f"sqlite:///{database}",
        TURNLEDGER_MODEL=model.name,
        TURNLEDGER_API_BASE=model.base,
        OPENAI_API_KEY="test",
    )
    wiring = Wiring()
    app = create_app(wiring)
    documents = {
        "routes": surface.routes(app.openapi()),
        "commands": surface.commands(create_cli()),
        "python": surface.python(surface.public_names(ROOT)),
    }
    for name, document in documents.items():
        text = yaml.safe_dump(
            document, default_flow_style=None, sort_keys=False, width=10_000, allow_unicode=True
        )
        (folder / f"{name}.yaml").write_text(text, encoding="utf-8")

    record_cache_session(wiring.store)
    with TestClient(app, base_url="http://127.0.0.1") as client:
        for finish in (True, False):
            for route, request in REQUESTS.items():
                answer = client.post(route, json={"model": model.name, **request})
                assert answer.status_code == 202, answer.text
                assert not finish or run_next(wiring)
    model.close()
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("DELETE FROM samples")  # So that the queued jobs have work to do.
        (folder / "jobs.sql").write_text("\n".join(connection.iterdump()) + "\n", encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pin(Path(sys.argv[1]), Path(scratch, "ledger.db"))
