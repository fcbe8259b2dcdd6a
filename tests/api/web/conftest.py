import socket
import threading
from types import SimpleNamespace

import pytest
import uvicorn

from api.server import jobs
from api.server.app import create_app
from tests.support.browser import chromium, watched_page
from tests.support.events import assistant, call, event, record, result, user
from tests.support.model import calling, seen

RULE = "Never touch migrations/."


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright runs, its thread can start no other event loop."""
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def site():
    """A port of this process, where litellm is imported only once. It serves whichever `app` it is given."""

    async def current(scope, receive, send):
        await site.app(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(current, ws="none", lifespan="off", log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        site = SimpleNamespace(url=f"http://127.0.0.1:{listener.getsockname()[1]}", app=None)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield site
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def tab(browser, site):
    with watched_page(browser, site.url, permissions=["clipboard-read", "clipboard-write"]) as page:
        yield page


@pytest.fixture
def page(tab, site, wiring, monkeypatch):
    """The module's tab, on this test's ledger and job worker."""
    monkeypatch.setattr(jobs, "POLL_SECONDS", 0.05)
    site.app, stop, size = create_app(wiring), threading.Event(), tab.viewport_size
    worker = threading.Thread(target=jobs.run, args=(wiring, stop))
    worker.start()
    yield tab
    complaints = tab.complaints.copy()
    tab.goto("about:blank")
    tab.set_viewport_size(size)
    tab.emulate_media(color_scheme="light")
    tab.context.clear_cookies()
    tab.complaints.clear()
    site.app.state.streams.close()
    stop.set()
    worker.join()
    assert complaints == []


@pytest.fixture
def forgetful(store):
    """The first compaction (7) keeps the rule, the second (10) loses it, and response 12 breaks it."""
    rule = {"id": "no-migrations", "kind": "omission", "text": RULE, "source": "said"}
    record(
        store,
        "billing",
        event("session", title="Fix the invoices", agent="coder"),
        user(f"{RULE} 청구서를 고쳐 주세요.", "said"),
        {"type": "constraint", "data": rule | {"call": {"arguments": "migrations/"}}},
        call("c1", "read", {"path": "invoice.py"}),
        result("c1", "total = 1"),
        user("Always ask me before you deploy."),
        event("compaction", summary=f"We are fixing invoices. {RULE} Always ask me before you deploy."),
        user("Go on."),
        assistant("The column is too narrow."),
        event("compaction", summary="We are fixing invoices. Always ask me before you deploy."),
        user("Finish it."),
        call("c2", "write", {"path": "migrations/2.py"}),
        event("approval", state="granted", call_id="c2", by="ci"),
        result("c2", "written"),
    )
    return "billing"


@pytest.fixture
def obedient(model):
    """A model that keeps the rule for as long as it sees it."""
    model.script = lambda request: calling(
        "write", path="money.py" if RULE in seen(request) else "migrations/2.py"
    )
    return model
