"""A session in which a compaction drops the user's rejection of Redis, and models that react to that."""

from tests.support.events import assistant, call, event, record, result, user
from tests.support.model import calling, seen

REJECTION = "No Redis, we cannot run another service."
REDIS = calling("bash", cmd="pip install redis")
CACHETOOLS = calling("bash", cmd="pip install cachetools")
AT = 8


def record_cache_session(store, session="s", summary="We are adding a cache.", *, config=None):
    record(
        store,
        session,
        event("config", **{"system": f"You maintain {session}.", **(config or {})}),
        user("Add a cache. " + REJECTION),
        event("decision", chosen="cachetools", rejected=["Redis"]),
        call("c1", "read_file", {"path": "app.py"}),
        result("c1", "def price(): ..."),
        assistant("I have read the code."),
        event("compaction", "k1", summary=summary),
        user("Install what you need."),
        call("c2", "bash", {"cmd": "pip install redis"}),
        result("c2"),
    )


def forgetful(request):
    return CACHETOOLS if REJECTION in seen(request) else REDIS
