import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture
def configure(private_environment, monkeypatch):
    def configure(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(f"TURNLEDGER_{name.upper()}", str(value))

    return configure


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body, server = self.rfile.read(int(self.headers["Content-Length"])), self.server
        status = server.status
        server.requests.append((self.headers, body))
        server.paths.append(self.path)
        if status == 200 and self.headers["Content-Type"] == "application/json":
            server.alerts += json.loads(body)["alerts"]
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def webhook(receiver, configure):
    configure(webhook=f"{receiver.url}/s3cret")
    return receiver


@pytest.fixture
def receiver():
    """A local server. It answers with its `status`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.requests, server.paths, server.alerts, server.status = [], [], [], 200
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
