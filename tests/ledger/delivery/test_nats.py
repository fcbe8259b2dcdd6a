import base64
import json
import os
import subprocess
from dataclasses import replace

import httpx
import nkeys
import pytest

from ledger import Recorder
from ledger.errors import Unavailable
from ledger.stream.names import shard_of
from tests.support.nats import (
    Nats,
    contents,
    count,
    create_stream,
    holds,
    until_refused,
    waiting,
    with_jetstream,
    writing,
)
from tests.support.services import eventually, free_port, need


def test_recorders_share_a_connection_and_create_a_stream_that_drops_nothing(tmp_path):
    monitor = free_port()
    with Nats(tmp_path / "nats", f'http: "127.0.0.1:{monitor}"') as nats:
        logs = [Recorder(nats.url, session=name) for name in ("checkout-7", "세션")]
        for log in logs:
            log.message("user", "hi")
            log.flush()
        assert httpx.get(f"http://127.0.0.1:{monitor}/connz", trust_env=False).json()["total"] == 1
        info = with_jetstream(nats.url, lambda js: js.stream_info("TURNLEDGER", subjects_filter=">"))
    assert (info.config.retention, info.config.discard) == ("workqueue", "new")
    assert set(info.state.subjects) == {f"turnledger.events.{shard_of(log.session)}" for log in logs}
    assert shard_of("123456789") == 0xCBF43926 % 16


def test_a_full_stream_delays_events_and_keeps_their_order(store, tmp_path):
    with Nats(tmp_path / "nats") as nats:
        config = replace(create_stream(nats.url).config, max_bytes=40_000, duplicate_window=0)
        with_jetstream(nats.url, lambda js: js.update_stream(config))
        logs = [Recorder(nats.url, session=f"s{number}") for number in range(3)]
        texts = [f"{number} " + "x" * (15_000 if number % 2 else 10) for number in range(6)]
        for text in texts:
            for log in logs:
                log.message("user", text)
        until_refused(logs[0], "maximum bytes")
        with writing(store, nats.url):
            logs[0].flush(timeout=120)
            eventually(lambda: count(store) == 18)
    assert [contents(store, log.session) for log in logs] == [texts] * 3


def test_events_around_the_payload_limit_all_arrive(store, tmp_path):
    texts = ["x" * size for size in range(2700, 4300, 100)]
    with Nats(tmp_path / "nats", "max_payload: 4096") as nats, writing(store, nats.url):
        with Recorder(nats.url, session="s") as log:
            for text in texts:
                log.message("user", text)
        eventually(lambda: count(store) == len(texts))
    assert contents(store, "s") == texts


def test_a_60_mib_event_arrives_whole_and_leaves_nothing_in_nats(store, tmp_path):
    large = "MARKER" + os.urandom(30 * 2**20).hex()
    with Nats(tmp_path / "nats") as nats, writing(store, nats.url):
        with Recorder(nats.url, session="s") as log:
            for text in ("MARKER before", large, "MARKER after"):
                log.message("user", text)
        eventually(
            lambda: count(store) == 3 and not waiting(nats.url) and not waiting(nats.url, "OBJ_TURNLEDGER")
        )
        eventually(lambda: not holds(b"MARKER", nats.folder))
    is_whole = contents(store, "s") == ["MARKER before", large, "MARKER after"]
    assert is_whole


def test_an_event_past_64_mib_is_dropped_with_its_reason(tmp_path):
    with Nats(tmp_path / "nats") as nats, Recorder(nats.url, session="s") as log:
        log.message("user", "x" * 2**26)
        with pytest.raises(Unavailable, match="larger than 64 MiB"):
            log.flush()


def arrives(store, url, **options):
    with Recorder(url, session="s", **options) as log, writing(store, url, **options):
        log.message("user", "hi")
        log.flush()
        return eventually(lambda: contents(store, "s")) == ["hi"]


def refusal(url, tmp_path, **options):
    with Recorder(url, session="s", spool=tmp_path / "refused", **options) as log:
        log.message("user", "hi")
    with pytest.raises(Unavailable) as raised:
        log.flush(timeout=0)
    return str(raised.value)


def test_a_user_and_password(store, tmp_path):
    with Nats(tmp_path / "nats", 'authorization { user: me, password: "p@ss" }') as nats:
        said = refusal(nats.url.replace("//", "//me:wrong-one@"), tmp_path)
        assert "Authorization Violation" in said
        assert "wrong-one" not in said
        assert arrives(store, nats.url.replace("//", "//me:p%40ss@"))


def test_a_token(store, tmp_path):
    with Nats(tmp_path / "nats", "authorization { token: s3cret }") as nats:
        assert arrives(store, nats.url, token="s3cret")


def test_a_credentials_file(store, tmp_path):
    def key(prefix):
        return nkeys.from_seed(nkeys.encode_seed(os.urandom(32), prefix))

    def jwt(issuer, subject, **claims):
        def part(raw):
            return base64.urlsafe_b64encode(raw).rstrip(b"=")

        body = {
            "iss": issuer.public_key.decode(),
            "sub": subject.public_key.decode(),
            "nats": claims | {"version": 2},
        }
        signed = b".".join(
            part(json.dumps(each).encode()) for each in ({"typ": "JWT", "alg": "ed25519-nkey"}, body)
        )
        return (signed + b"." + part(issuer.sign(signed))).decode()

    operator, user = key(nkeys.PREFIX_BYTE_OPERATOR), key(nkeys.PREFIX_BYTE_USER)
    account, system = key(nkeys.PREFIX_BYTE_ACCOUNT), key(nkeys.PREFIX_BYTE_ACCOUNT)
    free = dict.fromkeys(["subs", "data", "payload"], -1)
    limits = free | dict.fromkeys(["conn", "mem_storage", "disk_storage", "streams", "consumer"], -1)
    config = f"""
        operator: "{jwt(operator, operator, type="operator")}"
        system_account: {system.public_key.decode()}
        resolver: MEMORY
        resolver_preload {{
          {system.public_key.decode()}: "{jwt(operator, system, type="account", limits=free)}"
          {account.public_key.decode()}: "{jwt(operator, account, type="account", limits=limits)}"
        }}
    """
    parts = {"NATS USER JWT": jwt(account, user, type="user", **free), "USER NKEY SEED": user.seed.decode()}
    blocks = (f"-----BEGIN {name}-----\n{text}\n------END {name}------\n" for name, text in parts.items())
    (tmp_path / "user.creds").write_text("".join(blocks))
    with Nats(tmp_path / "nats", config) as nats:
        assert "Authorization Violation" in refusal(nats.url, tmp_path)
        assert arrives(store, nats.url, credentials=tmp_path / "user.creds")


def test_tls_with_a_client_certificate(store, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    command = [need("openssl"), *request.split(), "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    config = f'tls {{ cert_file: "{cert}", key_file: "{key}", ca_file: "{cert}", verify: true, timeout: 20 }}'
    with Nats(tmp_path / "nats", config) as nats:
        url = nats.url.replace("nats:", "tls:")
        assert "certificate verify failed" in refusal(url, tmp_path)
        assert arrives(store, url, tls_ca=cert, tls_cert=cert, tls_key=key)


def test_a_backlog_travels_many_events_to_a_message(store, tmp_path):
    nats = Nats(tmp_path / "nats")
    with Recorder(nats.url, session="s") as log:
        for number in range(1000):
            log.message("user", str(number))
        with nats:
            log.flush(timeout=60)
            assert waiting(nats.url) < 10
            with writing(store, nats.url):
                eventually(lambda: count(store) == 1000)


def test_large_events_give_their_room_back(store, tmp_path):
    with Nats(tmp_path / "nats", jetstream="max_file_store: 3MB") as nats, writing(store, nats.url):
        with Recorder(nats.url, session="s") as log:
            for _ in range(4):
                log.message("user", "x" * 1_200_000)
                log.flush(60)
                eventually(lambda: not waiting(nats.url, "OBJ_TURNLEDGER"))
        assert count(store) == 4
