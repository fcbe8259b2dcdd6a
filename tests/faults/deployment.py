"""The services that the faults strike, as real processes."""

from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.faults.server import ForkedServer
from tests.support.nats import Nats, NatsCluster
from tests.support.services import Postgres

LAYOUTS = {
    "sqlite": "SQLite, one server, one NATS",
    "postgresql": "PostgreSQL, two replicas, one NATS",
    "cluster": "PostgreSQL, two replicas, three NATS nodes",
}


@dataclass
class Deployment:
    folder: Path
    database_url: str
    postgres: Postgres | None
    nats_url: str
    nodes: list[Nats]
    servers: list[ForkedServer]
    odd: int = 0
    """How many invalid events were sent on purpose."""


@contextmanager
def deployed(layout, folder):
    with ExitStack() as stack:
        postgres, database_url = None, f"sqlite:///{folder}/ledger.db"
        if layout != "sqlite":
            postgres = Postgres()  # Not the one that other tests share, since this one gets hurt.
            stack.callback(postgres.remove)
            database_url = postgres.new_database()
        nats = stack.enter_context((NatsCluster if layout == "cluster" else Nats)(folder / "nats"))
        settings = {"db": database_url, "nats": nats.url, "spool": folder / "spool", "log_level": "warning"}
        settings["monitor"] = "off"  # Auditing these made-up sessions would take most of the time.
        servers = [stack.enter_context(ForkedServer(**settings)) for _ in range(2 if postgres else 1)]
        nodes = nats.nodes if layout == "cluster" else [nats]
        yield Deployment(folder, database_url, postgres, nats.url, nodes, servers)
