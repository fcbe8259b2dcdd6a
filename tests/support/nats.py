"""Real nats-servers, a publisher that uses none of our code, and the writer in a thread."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import textwrap
import threading
from contextlib import contextmanager, suppress

import nats

from ledger.destination import Destination
from ledger.errors import NotFound, Unavailable
from ledger.stream.connection import run_once
from ledger.stream.setup import ensure_stream
from ledger.stream.writer import write
from tests.support.services import ROOT, eventually, free_port, need


class Nats:
    """A nats-server with JetStream on a free port. `with Nats(folder) as server:` starts and ends it."""

    def __init__(self, folder, config="", jetstream=""):
        self.program = need("nats-server")
        self.folder, self.port, self.process = folder, free_port(), None
        self.url = f"nats://127.0.0.1:{self.port}"
        folder.mkdir(parents=True, exist_ok=True)
        listen = f'listen: "127.0.0.1:{self.port}"'
        (folder / "server.conf").write_text(
            f'{listen}\njetstream {{ store_dir: "."\n{jetstream} }}\n{config}\n'
        )

    def start(self):
        log = self.folder / "server.log"
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                [self.program, "-c", "server.conf"], cwd=self.folder, stderr=output
            )
        eventually(lambda: b"Server is ready" in log.read_bytes() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def publish_raw(self, headers, body):
        """With any bytes for headers, which no client library would send."""
        sizes = len(headers), len(headers + body)
        with socket.create_connection(("127.0.0.1", self.port)) as client, client.makefile("rb") as lines:
            client.sendall(b'CONNECT {"headers":true}\r\nSUB in 1\r\n')
            client.sendall(b"HPUB turnledger.events.0 in %d %d\r\n%b\r\n" % (*sizes, headers + body))
            assert any(line.startswith(b"MSG") for line in lines)

    @contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)  # Its threads run on until one has taken the signal.
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


class NatsCluster:
    """Three nats-servers, with the stream created. `url` names them all."""

    def __init__(self, folder):
        ports = [free_port() for _ in range(3)]
        routes = ", ".join(f'"nats://127.0.0.1:{port}"' for port in ports)
        config = 'server_name: n{0}\ncluster {{ name: test, listen: "127.0.0.1:{0}", routes: [{1}] }}'
        self.nodes = [Nats(folder / f"n{port}", config.format(port, routes)) for port in ports]
        self.url = ",".join(node.url for node in self.nodes)

    def __enter__(self):
        try:
            for node in self.nodes:
                node.start()
            eventually(self._takes_the_stream, seconds=120)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for node in self.nodes:
            node.kill()

    def _takes_the_stream(self):
        with suppress(Unavailable):
            return create_stream(self.url)


def with_jetstream(url, work):
    """Run `await work(jetstream)` on a plain nats-py connection, and return its result."""

    async def main():
        client = await nats.connect(url.split(","), max_reconnect_attempts=1, reconnect_time_wait=0)
        try:
            return await work(client.jetstream(timeout=20))
        finally:
            await client.close()

    return asyncio.run(main())


def publish(url, *messages, shard=0, headers=None):
    """Publish each message, given as bytes or as a JSON value, and wait for its acknowledgement."""

    async def work(jetstream):
        for message in messages:
            body = message if isinstance(message, bytes) else json.dumps(message).encode()
            await jetstream.publish(f"turnledger.events.{shard}", body, headers=headers)

    with_jetstream(url, work)


def create_stream(url):
    return run_once(Destination.of(url), lambda connection: ensure_stream(connection.jetstream))


def waiting(url, stream="TURNLEDGER"):
    """How many messages the stream holds."""
    return with_jetstream(url, lambda jetstream: jetstream.stream_info(stream)).state.messages


@contextmanager
def writing(store, url, **options):
    """The writer, started again after each outage as `serve` does."""
    stop = threading.Event()

    def run():
        while not stop.is_set():
            try:
                write(store, Destination.of(url, options), stop)
            except Unavailable:
                stop.wait(0.1)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def contents(store, session):
    """The `content` of each stored event, or nothing while the session does not exist."""
    try:
        return [event.data.get("content") for event in store.events(session)]
    except NotFound:
        return []


def count(store):
    return sum(session.events for session in store.sessions())


def holds(text, *folders):
    """Whether any file in the folders holds the bytes."""
    for path in (path for folder in folders for path in folder.rglob("*")):
        with suppress(FileNotFoundError, IsADirectoryError):
            if text in path.read_bytes():
                return True
    return False


def until_refused(log, reason):
    """Wait until `flush` fails with this reason. At first it may only say that the events are late."""

    def is_refused():
        try:
            log.flush(timeout=0.1)
        except Unavailable as error:
            return reason in str(error)
        raise AssertionError("the events were delivered")

    eventually(is_refused)


def run_agent(source, *arguments):
    """Run Python source in a process of its own, with `Recorder` imported and its arguments in `args`."""
    prelude = "import os, sys\nfrom ledger import Recorder\nargs = sys.argv[1:]\n"
    command = [sys.executable, "-c", prelude + textwrap.dedent(source), *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    return done
