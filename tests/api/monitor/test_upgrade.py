import json
import sqlite3
from contextlib import closing

from api.monitor.checks import Checks
from ledger.settings import Settings
from ledger.wiring import Wiring
from tests.support.events import assistant, record, user
from tests.support.monitor import constraint, drain, raised
from tests.support.services import ROOT


def test_the_limits_of_earlier_decay_runs_stay_in_force(tmp_path):
    def run(depth):
        return {
            "unit": "turn",
            "rules": [{"id": "calm", "model": None, "certified_depth": depth, "stb": None}],
        }

    with closing(sqlite3.connect(tmp_path / "old.db")) as old, old:
        old.executescript((ROOT / "tests/formats/1.sql").read_text(encoding="utf-8"))
        old.executemany(
            "INSERT INTO jobs (id, kind, state, created, updated, attempts, request, result) "
            "VALUES (?, 'decay', 'done', '', '', 0, x'7b7d', ?)",
            [
                (f"f{n}", json.dumps(each).encode())
                for n, each in enumerate([run(1), run(2), run(None), {"dry_run": True}])
            ],
        )
    wiring = Wiring(Settings(db=f"sqlite:///{tmp_path}/old.db"))
    with wiring.store as store:
        record(
            store,
            "live",
            constraint("calm", kind="omission", reply="!"),
            *[user("Go."), assistant("Done.")] * 4,
        )
        drain(Checks(wiring))
        [(seq, detail)] = raised(store, "seq", "detail", kinds=["depth"])
    assert (seq, detail["limit"], detail["source"]) == (7, 2, "job f1")
