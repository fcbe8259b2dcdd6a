"""The agent neither waits nor fails, and its events arrive later, in order."""

import stat

import pytest

from ledger import Recorder
from ledger.delivery import outbox
from ledger.delivery.leftovers import list_leftovers
from ledger.destination import spool_folder
from tests.support.nats import Nats, contents, count, run_agent, until_refused, writing
from tests.support.services import eventually


@pytest.fixture
def nats(tmp_path):
    """Not started yet."""
    server = Nats(tmp_path / "nats")
    yield server
    server.kill()


def stored(store, url, total):
    with writing(store, url):
        eventually(lambda: count(store) >= total)
    return contents(store, "s")


def numbers(*bounds):
    return [str(number) for number in range(*bounds)]


def say(log, texts):
    for text in texts:
        log.message("user", text)


def test_events_wait_on_disk_through_an_outage(store, nats):
    with Recorder(nats.url, session="s") as log:
        say(log, numbers(100))
        until_refused(log, "cannot reach NATS")
        assert [each.events for each in list_leftovers(spool_folder())] == [100]
        assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in spool_folder().rglob("*"))
        nats.start()
        say(log, numbers(100, 200))
        log.flush()
        nats.kill()
        nats.start()
        say(log, numbers(200, 300))
        log.flush()
    assert stored(store, nats.url, 300) == numbers(300)
    assert list_leftovers(spool_folder()) == []


def test_a_later_process_sends_what_an_ended_one_left_before_its_own(store, nats):
    run_agent("log = Recorder(args[0], 's'); [log.message('user', str(n)) for n in range(50)]", nats.url)
    nats.start()
    with Recorder(nats.url, session="s") as log:
        say(log, numbers(50, 60))
    assert stored(store, nats.url, 60) == numbers(60)


def test_the_spool_command_lists_and_sends(store, nats, cli):
    run_agent("Recorder(args[0], 's').message('user', 'late')", nats.url.replace("//", "//me:hunter2@"))
    assert [(each["destination"], each["events"]) for each in cli("spool", "--json").json["items"]] == [
        (nats.url, 1)
    ]
    assert not any(b"hunter2" in file.read_bytes() for file in spool_folder().glob("*/*"))
    assert cli("spool", "--send", nats.url).code == 2
    nats.start()
    assert cli("spool", "--send", nats.url, "--json").json["sent"] == 1
    assert stored(store, nats.url, 1) == ["late"]


def test_a_publish_that_timed_out_and_arrived_is_stored_once(store, nats, monkeypatch):
    monkeypatch.setattr("ledger.stream.connection.REPLY_SECONDS", 0.5)
    nats.start()
    with Recorder(nats.url, session="s") as log:
        say(log, numbers(5))
        log.flush()
        with nats.frozen():
            say(log, numbers(5, 10))  # Were the agent to wait for NATS, this would never return.
            eventually(lambda: list_leftovers(spool_folder()))
        say(log, numbers(10, 15))
        log.flush()
    assert stored(store, nats.url, 15) == numbers(15)


def test_a_full_spool_drops_the_newest_and_the_ledger_shows_the_gap(store, nats, caplog):
    with Recorder(nats.url, session="s", spool_bytes=5000) as log:
        say(log, numbers(100))
    kept = 100 - log.dropped
    assert 0 < kept < 40
    assert "is full" in caplog.text
    nats.start()
    assert eventually(lambda: not list_leftovers(spool_folder()))
    assert stored(store, nats.url, kept + 1) == [*numbers(kept), None]
    assert store.session("s").gaps == log.dropped


def test_without_a_usable_spool_events_wait_in_memory(store, nats, tmp_path):
    (tmp_path / "file").touch()
    with Recorder(nats.url, session="s", spool=tmp_path / "file" / "spool") as log:
        say(log, numbers(10))
        until_refused(log, "cannot reach NATS")
        nats.start()
        log.flush()
    assert (log.dropped, stored(store, nats.url, 10)) == (0, numbers(10))


def test_a_burst_past_the_memory_bound_goes_through_the_spool_in_order(store, nats, monkeypatch):
    monkeypatch.setattr(outbox, "MEMORY_BYTES", 20_000)
    nats.start()
    with Recorder(nats.url, session="s") as log:
        with nats.frozen():
            say(log, numbers(300))
            assert list_leftovers(spool_folder())
        say(log, numbers(300, 3000))
        log.flush(timeout=120)
    assert stored(store, nats.url, 3000) == numbers(3000)


def test_a_damaged_spool_line_is_dropped_alone(store, nats, caplog):
    run_agent("log = Recorder(args[0], 's'); [log.message('user', str(n)) for n in range(3)]", nats.url)
    [file] = spool_folder().glob("*/*.jsonl")
    file.write_bytes(file.read_bytes().replace(b'"1"}}', b'"1'))
    nats.start()
    Recorder(nats.url, session="s").close()
    assert stored(store, nats.url, 2) == ["0", "2"]
    assert store.session("s").gaps == 1
    assert "is damaged" in caplog.text


FORKING = """
    import multiprocessing
    log = Recorder(args[0], "s")
    log.message("user", "connected")
    log.flush()
    log.message("user", "before")
    if not os.fork():
        log.message("user", "child")
        sys.exit()
    os.wait()
    worker = multiprocessing.get_context("fork").Process(target=log.message, args=("user", "worker"))
    worker.start()
    worker.join()
    log.message("user", "after")
"""
FORKED = ["connected", "before", "child", "worker", "after"]


def test_forked_children_deliver_their_own_events_over_nats(store, nats):
    run_agent(FORKING, nats.start().url)
    assert stored(store, nats.url, 5) == FORKED
    assert store.session("s").gaps == 0


def test_forked_children_deliver_their_own_events_to_a_database(any_store, db_url):
    run_agent(FORKING, db_url)
    assert contents(any_store, "s") == FORKED


def test_an_exit_handler_can_record_to_a_host_name(store, nats):
    source = """
        import atexit
        atexit.register(lambda: Recorder(args[0], "s").message("user", "at exit"))
    """
    run_agent(source, nats.start().url.replace("127.0.0.1", "localhost"))
    Recorder(nats.url, session="s").close()  # From Python 3.12 no thread starts at exit, so it was spooled.
    assert stored(store, nats.url, 1) == ["at exit"]


def test_a_name_lookup_works_while_the_interpreter_exits(store, nats):
    source = """
        import atexit
        from ledger.delivery.transport import transport_for
        from ledger.destination import Destination
        transport = transport_for(Destination.of(args[0]))
        line = b'{"session": "s", "type": "other", "data": {"content": "looked up"}}'
        atexit.register(transport.close)
        atexit.register(transport.send, [(0, line)], print)
    """
    run_agent(source, nats.start().url.replace("127.0.0.1", "localhost"))
    assert stored(store, nats.url, 1) == ["looked up"]
