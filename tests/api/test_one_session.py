"""Eight processes append to one session at once, through HTTP, NATS and `import`."""

import json
import subprocess
import sys
from contextlib import ExitStack
from itertools import groupby

from ledger.store.verify import verify
from tests.support.nats import Nats, count
from tests.support.server import Server
from tests.support.services import ROOT, eventually

ROUNDS, BURST = 4, 20
AGENT = f"""
import sys
from ledger import Recorder
with Recorder(sys.argv[1], session="shared") as log:
    for round, _ in enumerate(sys.stdin):
        for number in range(round * {BURST}, (round + 1) * {BURST}):
            log.record("other", {{"by": sys.argv[2], "number": number}})
            log.flush(timeout=120)
"""
# The command itself, run again as its file grows. Python starts once, or the others would be done by then.
IMPORTER = f"""
import json, sys
from api.main import main
path, name = sys.argv[1:]
sys.argv = ["turnledger", "import", path, "--json"]
for round, _ in enumerate(sys.stdin):
    with open(path, "a") as file:
        for number in range(round * {BURST}, (round + 1) * {BURST}):
            event = {{"session": "shared", "id": f"{{name}}-{{number}}", "type": "other"}}
            print(json.dumps(event | {{"data": {{"by": name, "number": number}}}}), file=file)
    try:
        main()
    except SystemExit as stop:
        assert not stop.code
"""


def test_eight_processes_leave_one_unbroken_chain(any_store, tmp_path):
    with Nats(tmp_path / "nats") as nats, Server(nats=nats.url) as server, ExitStack() as running:
        ways = [(AGENT, server.url), (AGENT, nats.url)] * 3
        ways += [(IMPORTER, tmp_path / "first.jsonl"), (IMPORTER, tmp_path / "second.jsonl")]
        processes = []
        for name, (source, target) in enumerate(ways):
            command = [sys.executable, "-c", source, str(target), str(name)]
            process = subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, text=True)
            processes.append(running.enter_context(process))
        for round in range(1, ROUNDS + 1):
            for process in processes:
                print(file=process.stdin, flush=True)
            eventually(lambda round=round: count(any_store) >= round * BURST * len(ways), seconds=120)
    assert [process.returncode for process in processes] == [0] * 8
    events = [json.loads(line) for line in any_store.export("shared")]
    assert [event["seq"] for event in events] == list(range(1, 8 * ROUNDS * BURST + 1))
    for name in "01234567":
        own = [event["data"]["number"] for event in events if event["data"]["by"] == name]
        assert own == list(range(ROUNDS * BURST))
    turns = sum(1 for _ in groupby(event["data"]["by"] for event in events))
    assert turns > 8 * ROUNDS  # They did write between each other.
    assert any_store.session("shared").gaps == 0
    assert verify(any_store).ok
