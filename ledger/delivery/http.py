"""Deliver to a turnledger server over HTTP."""

from contextlib import closing

import httpx
import orjson

from ledger.delivery.transport import Line, Refuse, as_array, batches
from ledger.destination import Destination
from ledger.errors import Unavailable

BODY_BYTES = 4 * 1024 * 1024
CONNECT_SECONDS = 2
REPLY_SECONDS = 5
SECONDS_PER_MEGABYTE = 1


class HttpTransport:
    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._root = destination.url.partition("?")[0].rstrip("/").removesuffix("/v1/events")
        self._headers = {"Content-Type": "application/json"}
        if destination.token:
            self._headers["Authorization"] = f"Bearer {destination.token}"
        self._pool: httpx.HTTPTransport | None = None

    def send(self, lines: list[Line], refuse: Refuse) -> None:
        for batch in batches((line for _, line in lines), BODY_BYTES):
            self._send(batch, refuse)

    def close(self) -> None:
        if self._pool is not None:
            self._pool.close()
        self._pool = None

    def request(self, method: str, path: str, body: bytes = b"") -> tuple[int, bytes]:
        timeout = httpx.Timeout(
            REPLY_SECONDS + SECONDS_PER_MEGABYTE * len(body) / 1e6, connect=CONNECT_SECONDS
        )
        request = httpx.Request(
            method,
            self._root + path,
            headers=self._headers,
            content=body,
            extensions={"timeout": timeout.as_dict()},
        )
        try:
            # No `httpx.Client`, which would log each request in the agent's log and use the agent's proxy.
            if self._pool is None:
                self._pool = httpx.HTTPTransport(
                    self._destination.scheme == "https" and self._destination.tls()
                )
            with closing(self._pool.handle_request(request)) as response:
                return response.status_code, response.read()
        except (OSError, httpx.HTTPError) as error:
            raise Unavailable(f"cannot reach {self._destination.name}: {error}") from error

    def _send(self, batch: list[bytes], refuse: Refuse) -> None:
        status, reply = self.request("POST", "/v1/events", as_array(batch))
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
