"""Events reach the ledger that they were recorded for, and no other."""

import os
import shutil
from contextlib import closing

import pytest

from api.broker import broker, broker_destination, broker_status
from api.waiting import Spools
from ledger import Recorder
from ledger.codec import dumps
from ledger.delivery.leftovers import list_leftovers
from ledger.delivery.spool import Spool
from ledger.destination import Destination, spool_folder
from ledger.errors import OtherLedger
from ledger.settings import Settings
from ledger.store import Store
from ledger.stream.folders import folder_of, mark
from ledger.stream.owner import claim_stream
from ledger.wiring import Wiring
from tests.support.events import in_session, user
from tests.support.json_server import JsonServer
from tests.support.nats import Nats, contents, create_stream, publish, until_refused, with_jetstream, writing
from tests.support.services import eventually, need

ANOTHER = "0123456789abcdef"


def copy_of(store, file):
    file.parent.mkdir(exist_ok=True)
    with store.database.read() as connection:
        connection.exec_driver_sql("VACUUM INTO ?", (str(file),))
    return f"sqlite:///{file}"


def become(url, ledger):
    with Store(url) as store, store.database.write() as connection:
        connection.exec_driver_sql("UPDATE identity SET id = ?", (ledger,))
    return url


def spool(url, text, ledger=None):
    waiting = Spool.of(Destination.of(url))[-1]
    list(waiting.add([dumps(each) for each in in_session("s", user(text, text))], ledger))
    return waiting


def warnings(cli):
    findings = cli("doctor", "--dry-run", "--json").json["findings"]
    return " ".join(each["detail"] for each in findings if each["part"] == "waiting")


@pytest.fixture
def local(private_environment, monkeypatch):
    need("nats-server")
    monkeypatch.delenv("TURNLEDGER_NATS")
    monkeypatch.setenv("TURNLEDGER_NATS_PORT", "0")


@pytest.mark.parametrize(
    ("first", "second", "shared"),
    [
        ("nats://a:old@host:1", "nats://a:new@host:1", True),
        ("nats://localhost:1", "nats://127.0.0.1:1", True),
        ("nats://a:pw@host:1", "nats://b:pw@host:1", False),
        ("nats://token@host:1", "nats://host:1", False),
        ("postgresql://a:old@host/db?sslmode=require", "postgresql://a:new@host/db", True),
        ("postgresql:///db?port=1", "postgresql:///db?port=2", False),
    ],
)
def test_a_spool_is_bound_to_the_login(first, second, shared):
    assert (spool(first, "a").folder == spool(second, "b").folder) == shared


def test_each_http_token_has_its_own_spool():
    folders = {
        Spool.of(Destination.of("http://host", {"token": token}))[-1].folder for token in ("a", "b", None)
    }
    assert len(folders) == 3


def test_an_open_recorder_waits_for_its_ledger_when_another_takes_the_address(client):
    ledger, taken = [ANOTHER], []

    def answer(path, headers, events):
        status = 200 if headers.get("Turnledger-Ledger") in (None, ledger[0]) else 409
        taken.extend((ledger[0], each["data"]["content"]) for each in events if status == 200)
        return status, "application/json", '{"rejected": []}', ("Turnledger-Ledger", ledger[0])

    with closing(JsonServer(answer)) as server, Recorder(server.url, "s") as log:
        log.message("user", "first")
        log.flush()
        ledger[0] = "f" * 16
        log.message("user", "second")
        until_refused(log, "another ledger")
        with Recorder(server.url, "t") as new:
            new.message("user", "new")
        ledger[0] = ANOTHER
        log.flush()
    assert taken == [(ANOTHER, "first"), ("f" * 16, "new"), (ANOTHER, "second")]
    refusal = client.post(
        "/v1/events", json=in_session("s", user("hi")), headers={"Turnledger-Ledger": ANOTHER}
    )
    assert (refusal.status_code, client.get("/v1/sessions").json()["items"]) == (409, [])
    assert (
        refusal.headers["Turnledger-Ledger"]
        == client.post("/v1/events", json=[]).headers["Turnledger-Ledger"]
    )


def test_serve_delivers_what_bears_its_id_from_any_spool_and_doctor_names_the_rest(store, wiring, cli):
    spool("sqlite:////before/the/restore.db", "mine", store.identity.ledger)
    theirs = spool(wiring.settings.db, "of the ledger that was here before", ANOTHER)
    unknown = spool("http://127.0.0.1:1", "of whoever listens there")
    Spools(wiring).deliver()
    assert contents(store, "s") == ["mine"]
    assert str(theirs.folder) in warnings(cli)
    assert str(unknown.folder) in warnings(cli)
    assert str(theirs.folder) in cli("spool", "--send", wiring.settings.db).err
    assert len(cli("erase", "s", "--yes", "--json").json["remains"]) == 2
    assert cli("spool", "--send", wiring.settings.db, "--from", theirs.folder, "--json").json["sent"] == 1
    assert [each.folder for each in list_leftovers(spool_folder())] == [str(unknown.folder)]


def test_a_stream_serves_one_ledger_and_one_copy_of_it(store, tmp_path, cli, monkeypatch):
    copy, other = copy_of(store, tmp_path / "copy.db"), become(copy_of(store, tmp_path / "other.db"), ANOTHER)
    with Nats(tmp_path / "nats") as nats, Store(copy) as restored, Store(other) as stranger:
        config, destination = create_stream(nats.url).config, Destination.of(nats.url)
        with_jetstream(
            nats.url, lambda js: js.update_stream(config.evolve(description="Ours", duplicate_window=0))
        )
        with writing(store, nats.url):
            publish(nats.url, in_session("s", user("first")))
            eventually(lambda: contents(store, "s"))
            with pytest.raises(OtherLedger, match="another copy"):
                claim_stream(restored, destination)
        publish(nats.url, in_session("s", user("second")))
        with pytest.raises(OtherLedger, match="another ledger"):
            claim_stream(stranger, destination)
        with writing(restored, nats.url):
            assert eventually(lambda: contents(restored, "s")) == ["second"]
        monkeypatch.setenv("TURNLEDGER_NATS", nats.url)
        monkeypatch.setenv("TURNLEDGER_DB", other)
        assert [cli(*command).code for command in (["doctor"], ["adopt"], ["doctor"])] == [1, 0, 0]
        assert create_stream(nats.url).config.description.startswith(f"Ours [turnledger {ANOTHER}")


def test_a_restored_copy_finds_the_local_brokers_messages_once_the_original_stops(
    local, store, wiring, tmp_path
):
    with closing(Wiring(Settings(db=copy_of(store, tmp_path / "elsewhere" / "restored.db")))) as restored:
        with broker(wiring):
            publish(broker_destination(wiring).url, in_session("s", user("acknowledged")))
            assert folder_of(restored.store) != folder_of(store)
        with broker(restored):
            assert broker_status(restored).messages == 1


def test_a_copy_leaves_the_originals_folder_unless_only_that_holds_messages(store, tmp_path):
    mark(folder := folder_of(store), store)
    with Store(copy_of(store, tmp_path / "staging" / "ledger.db")) as copy:
        assert folder_of(copy).parent == tmp_path / "staging"
        (messages := folder / "jetstream/$G/streams/TURNLEDGER/msgs").mkdir(parents=True)
        (messages / "1.blk").write_text("turnledger.events.0")
        assert folder_of(copy) == folder
        beside = shutil.copytree(folder, tmp_path / "staging" / folder.name)
        assert folder_of(copy) == beside


def test_a_new_ledger_in_the_old_place_leaves_the_messages_until_told(local, store, wiring, cli):
    with broker(wiring):
        publish(broker_destination(wiring).url, in_session("s", user("acknowledged")))
    folder = folder_of(store)
    with Store(become(os.environ["TURNLEDGER_DB"], ANOTHER)) as new:
        assert folder_of(new) != folder
    assert f"turnledger adopt {folder}" in warnings(cli)
    assert cli("adopt", folder, "--json").json == {"stored": 1}
    assert (contents(store, "s"), warnings(cli)) == (["acknowledged"], "")
    shutil.rmtree(folder)
    assert cli("adopt", folder).code == 2
