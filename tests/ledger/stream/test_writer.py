"""Every message is stored once and in order, whatever JetStream does in between."""

import asyncio
import gc
import itertools
from contextlib import suppress

import pytest

from ledger import Recorder
from ledger.codec import dumps
from ledger.errors import Unavailable
from ledger.events import MAX_BATCH_EVENTS
from ledger.store.rejects import list_rejects
from ledger.stream import writer
from ledger.stream.connection import end
from ledger.stream.consumer import Consumer, Message
from ledger.stream.intake import store_messages
from ledger.stream.names import shard_of
from ledger.stream.objects import remove_orphans
from tests.support.nats import Nats, contents, count, create_stream, publish, waiting, with_jetstream, writing
from tests.support.services import eventually


@pytest.fixture
def nats(tmp_path):
    with Nats(tmp_path / "nats") as server:
        create_stream(server.url)
        yield server


def events(*bounds):
    """Without ids, so that only the writer's own ids can keep them from being stored twice."""
    return [{"session": "s", "type": "other", "data": {"content": number}} for number in range(*bounds)]


def drain(store, nats):
    with writing(store, nats.url):
        eventually(lambda: waiting(nats.url) == 0)
    return contents(store, "s")


def test_what_is_not_an_event_is_kept_with_its_reason_and_blocks_nothing(any_store, nats):
    first, second, third = events(3)
    broken = b'{"session": "\\uc138\\uc158", "type": '
    mixed = [second | {"id": "a"}, {"session": "s", "type": "message", "data": {}}, 7, first | {"id": "a"}]
    publish(nats.url, first, broken, b"", b"\xff\0", mixed, b"[" * 5000)
    publish(nats.url, b"", headers={"Turnledger-Object": "nowhere" * 1000})
    publish(nats.url, third, headers={"Turnledger-Object": ""})
    assert drain(any_store, nats) == [0, 1, 2]
    rejects = list_rejects(any_store.database)
    assert [(each.session, each.index, each.reason.split(":")[0][:14]) for each in rejects] == [
        ("세션", None, "not valid JSON"),
        (None, None, "not valid JSON"),
        (None, None, "not valid JSON"),
        (None, None, "nested too dee"),
        ("s", 1, "data.role"),
        (None, 2, "an event must "),
        ("s", 3, "conflict"),
        (None, None, "its object 'no"),
    ]
    assert (rejects[0].body, rejects[3].size, len(rejects[3].body)) == (broken.decode(), 5000, 2000)


def test_a_message_of_too_many_events_is_one_reject_and_others_keep_their_places(store):
    bodies = [events(2), [0] * (MAX_BATCH_EVENTS + 1), [], [7, *events(2, 3)], []]
    store_messages(
        store, [Message(f"m{n}", f"to-{n}", dumps(body), None, "") for n, body in enumerate(bodies)]
    )
    too_many, number = list_rejects(store.database)
    assert (too_many.subject, too_many.index) == ("to-1", None)
    assert "at most 100,000 events" in too_many.reason
    assert (number.subject, number.index) == ("to-3", 0)
    assert contents(store, "s") == [0, 1, 2]
    assert gc.isenabled()


def test_an_event_that_sets_off_a_defect_is_kept_aside(store, nats, monkeypatch):
    monkeypatch.setattr("ledger.store.append.take_snapshot", lambda *_: 1 / 0)
    publish(nats.url, [*events(3), {"session": "s", "type": "compaction", "data": {}}, *events(3, 6)])
    assert drain(store, nats) == list(range(6))
    assert [(each.index, "ZeroDivisionError" in each.reason) for each in list_rejects(store.database)] == [
        (3, True)
    ]


def test_messages_that_a_dead_consumer_held_come_first(store, nats):
    async def take_three(jetstream):
        subscription = await jetstream.pull_subscribe("turnledger.events.0", durable="writer-0-dead")
        return await subscription.fetch(3)

    publish(nats.url, *events(12))
    assert len(with_jetstream(nats.url, take_three)) == 3
    assert drain(store, nats) == list(range(12))


@pytest.mark.parametrize("committed", [False, True])
def test_a_writer_that_fails_around_its_commit_repeats_nothing(store, nats, monkeypatch, committed):
    real, calls = writer.store_messages, itertools.count()

    def failing(store, messages):
        fails = next(calls) < 2
        if committed or not fails:
            real(store, messages)
        if fails:
            raise Unavailable("down")

    monkeypatch.setattr(writer, "store_messages", failing)
    publish(nats.url, *events(10), b"not json", events(10, 20))
    assert drain(store, nats) == list(range(20))
    assert len(list_rejects(store.database)) == 1


@pytest.mark.parametrize("lost", [3, 9], ids=["in the middle", "the last"])
def test_a_lost_delivery_is_fetched_again_before_the_next(store, nats, monkeypatch, lost):
    real, deliveries = Consumer._receive, itertools.count()

    async def lossy(self, delivery):
        if not (delivery.data and next(deliveries) == lost):
            await real(self, delivery)

    monkeypatch.setattr(Consumer, "_receive", lossy)
    publish(nats.url, *events(10))
    assert drain(store, nats) == list(range(10))


def test_a_killed_broker_and_a_stream_made_anew_skip_nothing(store, nats):
    with writing(store, nats.url):
        publish(nats.url, *events(5))
        nats.kill()
        nats.start()
        publish(nats.url, *events(5, 10))
        eventually(lambda: count(store) >= 10)
        with_jetstream(nats.url, lambda jetstream: jetstream.delete_stream("TURNLEDGER"))
        create_stream(nats.url)
        publish(nats.url, *events(10, 15))  # These have the stream sequences 1 to 5 again.
        eventually(lambda: count(store) >= 15)
    assert contents(store, "s") == list(range(15))


def test_the_same_event_id_in_two_sessions_is_two_events(store, nats):
    for session in ("a", "b"):
        with Recorder(nats.url, session=session) as log:
            log.message("user", session, id="e1")
    drain(store, nats)
    assert [contents(store, session) for session in "ab"] == [["a"], ["b"]]


def test_a_backlog_of_full_messages_is_read_in_bounded_pulls(store, nats):
    full = [event | {"pad": "x" * 1_040_000} for event in events(5)]
    publish(nats.url, *full)
    publish(nats.url, *events(5, 2500))
    assert drain(store, nats) == list(range(2500))


def test_a_message_that_comes_again_after_its_object_was_stored_is_no_reject(store, nats):
    with Recorder(nats.url, session="s") as log:
        log.message("user", "x" * 2**21)
    message = with_jetstream(nats.url, lambda jetstream: jetstream.get_msg("TURNLEDGER", 1))
    publish(nats.url, message.data, shard=shard_of("s"), headers=message.headers)
    assert len(drain(store, nats)) == 1
    assert list_rejects(store.database) == []


def test_a_deleted_stream_is_created_again(store, nats):
    with writing(store, nats.url):
        publish(nats.url, *events(1))
        eventually(lambda: count(store))
        with_jetstream(nats.url, lambda jetstream: jetstream.delete_stream("TURNLEDGER"))
        eventually(lambda: with_jetstream(nats.url, lambda jetstream: jetstream.streams_info()))


def test_a_task_that_swallows_its_cancellation_is_ended():
    async def stubborn():
        with suppress(asyncio.CancelledError):
            await asyncio.sleep(600)
        await asyncio.sleep(600)

    async def main():
        task = asyncio.create_task(stubborn())
        await asyncio.sleep(0)
        await end([task])
        return task.cancelled()

    assert asyncio.run(main())


def test_an_object_is_removed_only_once_no_message_can_name_it(nats):
    with Recorder(nats.url, session="s") as log:
        log.message("user", "x" * 2**21)

    def left_after_sweep(age):
        with_jetstream(nats.url, lambda jetstream: remove_orphans(jetstream, age))
        return waiting(nats.url, "OBJ_TURNLEDGER")

    assert left_after_sweep(0)
    with_jetstream(nats.url, lambda jetstream: jetstream.purge_stream("TURNLEDGER"))
    assert left_after_sweep(600)
    assert not left_after_sweep(0)
