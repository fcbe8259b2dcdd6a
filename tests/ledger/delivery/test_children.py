"""However a child process starts and ends, its events arrive or show as a gap."""

import os
import subprocess
import sys
import textwrap

from ledger.delivery.drops import DropLog
from ledger.delivery.spool import Spool, ledger_of
from ledger.delivery.unsent import Unsent
from ledger.destination import Destination, spool_folder
from tests.support.nats import contents, run_agent
from tests.support.services import ROOT

POOL = """
import multiprocessing, sys
from ledger import Recorder

log = Recorder(sys.argv[1], sys.argv[2])

def task(number):
    log.message("user", f"task {number}")

if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[2]).Pool(2) as pool:
        pool.map(task, range(50))
    log.flush()
"""


def test_the_workers_of_a_pool_are_terminated_and_their_events_arrive(store, tmp_path):
    (tmp_path / "agent.py").write_text(POOL)
    for method in ("fork", "spawn"):
        subprocess.run(
            [sys.executable, tmp_path / "agent.py", store.database.name, method], cwd=ROOT, check=True
        )
        assert sorted(contents(store, method)) == sorted(f"task {number}" for number in range(50))
        assert store.session(method).gaps == 0
    assert not [*spool_folder().glob("*/*.jsonl"), *spool_folder().glob("*/*.journal")]


def test_each_way_to_end_keeps_the_events_and_their_order(store):
    source = """
        import signal
        log = Recorder(args[0], "s")
        endings = {
            "_exit": lambda: os._exit(0),
            "terminated": lambda: os.kill(os.getpid(), signal.SIGTERM),
            "killed": lambda: os.kill(os.getpid(), signal.SIGKILL),
            "exec": lambda: os.execv("/bin/true", ["true"]),
            "grandchild": lambda: os._exit(os.wait()[1] if os.fork() else not log.message("user", "below")),
            "unrecordable": lambda: (log.message("user", "x" * 2**26), os._exit(0)),
        }
        for name, end in endings.items():
            log.message("user", "parent")
            if not os.fork():
                log.message("user", name)
                end()
            os.wait()
    """
    run_agent(source, os.environ["TURNLEDGER_DB"])
    said = "_exit", "terminated", "killed", "exec", "grandchild below", "unrecordable"
    assert contents(store, "s") == [*" ".join(f"parent {each}" for each in said).split(), None]
    assert store.session("s").gaps == 1


def test_a_child_can_record_although_another_thread_held_a_lock_at_the_fork(store):
    source = """
        import faulthandler, threading
        from ledger import forks
        log, held = Recorder(args[0], "s"), threading.Event()
        log.check({"name": "bash", "arguments": {}})
        def hold():
            [lock.acquire() for lock in forks._locks]
            held.set()
            threading.Event().wait()
        threading.Thread(target=hold, daemon=True).start()
        held.wait()
        if not os.fork():
            faulthandler.dump_traceback_later(60, exit=True)
            log.message("user", "child")
            log.check({"name": "bash", "arguments": {}})
            log.flush()
            os._exit(0)
        os._exit(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    run_agent(source, os.environ["TURNLEDGER_DB"])
    assert contents(store, "s") == ["child"]


def test_a_parent_without_a_recorder_delivers_for_the_children_that_its_exit_ends(store):
    source = f"""
        import multiprocessing.util, threading
        from ledger.delivery.database import DatabaseTransport  # After it, so our exit handler runs first.
        def child(done):
            DatabaseTransport.send = lambda *_: threading.Event().wait()
            from ledger import Recorder
            Recorder({store.database.name!r}, "s").message("user", "left")
            done.set()
            threading.Event().wait()
        forks = multiprocessing.get_context("fork")
        forks.Process(target=child, args=[done := forks.Event()], daemon=True).start()
        done.wait()
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(source)], cwd=ROOT, check=True)
    assert contents(store, "s") == ["left"]


def test_a_journal_is_bound_to_the_ledger_once_that_has_answered(store):
    spool = Spool.of(Destination.of("http://127.0.0.1:1"))[-1]
    unsent = Unsent(spool, DropLog(), None)
    for line in (b"first", b"second"):
        unsent.add((0, line), journaled=True)
    unsent.ledger = store.identity.ledger
    unsent.forget(1)
    assert [(ledger_of(each), each.read_bytes()) for each in spool.journals()] == [
        (unsent.ledger, b"second\n")
    ]
    unsent.forget(2)
    unsent.close_journal()
