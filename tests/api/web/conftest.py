import threading

import pytest
import uvicorn

from api.http.app import create_app
from api.workers import jobs
from tests.support.browser import chromium, watched_page
from tests.support.events import assistant, call, event, record, result, user
from tests.support.model import calling, seen
from tests.support.services import eventually, free_port

RULE = "Never touch migrations/."


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright runs, its thread can start no other event loop."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def site(wiring):
    """The app and its job worker on a port of this process, where litellm is imported only once."""
    app, port, stop = create_app(wiring), free_port(), threading.Event()
    server = uvicorn.Server(uvicorn.Config(app, port=port, ws="none", log_config=None))
    threads = [threading.Thread(target=server.run), threading.Thread(target=jobs.run, args=(wiring, stop))]
    for thread in threads:
        thread.start()
    eventually(lambda: server.started)
    yield f"http://127.0.0.1:{port}"
    app.state.streams.close()
    server.should_exit = True
    stop.set()
    for thread in threads:
        thread.join()


@pytest.fixture
def page(browser, site):
    with watched_page(browser, site, permissions=["clipboard-read", "clipboard-write"]) as page:
        yield page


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
