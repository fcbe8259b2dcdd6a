"""The one alembic history of every table. A revision's file is `NNNN_name.py`, and its id is NNNN."""

from collections.abc import Callable
from pathlib import Path

from sqlalchemy import Connection, inspect, text
from sqlalchemy.exc import DBAPIError

from ledger.errors import Unavailable

FOLDER = Path(__file__).parent
ADVICE = "give the ledger an empty database that this user owns"


def is_current(connection: Connection, name: str) -> bool:
    """Whether the schema is up to date, found without the slow import of alembic."""
    if not inspect(connection).has_table("alembic_version"):
        return False
    known = sorted(file.name[:4] for file in (FOLDER / "versions").glob("[0-9]*.py"))
    found = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if found is not None and not inspect(connection).has_table("snapshots"):
        raise Unavailable(f"the database {name} holds another program's tables; {ADVICE}")
    if found is not None and found not in known:
        raise Unavailable(f"the database has schema {found}, from a newer turnledger; upgrade turnledger")
    return bool(found == known[-1])


def load() -> Callable[[Connection, str], None]:
    """Import alembic, and return the function that upgrades a database."""
    from alembic import command
    from alembic.config import Config

    def upgrade(connection: Connection, name: str) -> None:
        existed = inspect(connection).has_table("snapshots")
        config = Config(attributes={"connection": connection, "existed": existed})
        config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
        try:
            command.upgrade(config, "head")
        except DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            advice = "open it once as its owner" if existed else ADVICE
            raise Unavailable(f"cannot create the ledger's tables in {name}: {cause}; {advice}") from error

    return upgrade
