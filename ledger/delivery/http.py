"""Deliver to a turnledger server over HTTP."""

import http.client
from urllib.parse import urlsplit

import orjson

from ledger.delivery.batches import as_array, batches
from ledger.delivery.destination import Destination, Line, Refuse
from ledger.errors import Unavailable

BODY_BYTES = 4 * 1024 * 1024
CONNECT_SECONDS = 2
REPLY_SECONDS = 5
SECONDS_PER_MEGABYTE = 1


class HttpTransport:
    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._address = urlsplit(destination.url)
        self._path = self._address.path.rstrip("/").removesuffix("/v1/events") + "/v1/events"
        self._headers = {"Content-Type": "application/json"}
        if destination.token:
            self._headers["Authorization"] = f"Bearer {destination.token}"
        self._connection: http.client.HTTPConnection | None = None

    def send(self, lines: list[Line], refuse: Refuse) -> None:
        for batch in batches((line for _, line in lines), BODY_BYTES):
            self._send(batch, refuse)

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection = None

    def _send(self, batch: list[bytes], refuse: Refuse) -> None:
        status, reply = self._post(as_array(batch))
        if status == 413 and len(batch) > 1:  # A proxy may allow less than the server does.
            self._send(batch[: len(batch) // 2], refuse)
            self._send(batch[len(batch) // 2 :], refuse)
        elif status == 413:
            refuse(batch[0], f"{self._destination.name} refuses a body of this size")
        elif status == 200:
            for rejection in orjson.loads(reply)["rejected"]:
                refuse(batch[rejection["index"]], rejection["reason"])
        else:
            advice = "; give `token=` one with the write scope" if status in (401, 403) else ""
            raise Unavailable(f"{self._destination.name} answered {status}{advice}")

    def _post(self, body: bytes) -> tuple[int, bytes]:
        was_open = self._connection is not None
        try:
            connection = self._connection = self._connection or self._connect()
            connection.sock.settimeout(REPLY_SECONDS + SECONDS_PER_MEGABYTE * len(body) / 1e6)
            connection.request("POST", self._path, body, self._headers)
            response = connection.getresponse()
            reply = response.read()
        except (OSError, http.client.HTTPException) as error:
            self.close()
            if was_open and not isinstance(error, TimeoutError):
                return self._post(body)  # The server closes a connection that has been idle.
            raise Unavailable(f"cannot reach {self._destination.name}: {error}") from error
        if response.will_close:
            self.close()
        return response.status, reply

    def _connect(self) -> http.client.HTTPConnection:
        host, port = self._address.hostname or "", self._address.port
        connection = (
            http.client.HTTPSConnection(host, port, timeout=CONNECT_SECONDS, context=self._destination.tls())
            if self._address.scheme == "https"
            else http.client.HTTPConnection(host, port, timeout=CONNECT_SECONDS)
        )
        connection.connect()
        return connection
