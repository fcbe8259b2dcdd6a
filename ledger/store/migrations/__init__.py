"""The one alembic history of every table. A revision's file is `NNNN_name.py`, and its id is NNNN."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from ledger.errors import Unavailable

FOLDER = Path(__file__).parent


def is_current(connection: Connection) -> bool:
    """Whether the schema is up to date, found without the slow import of alembic."""
    if not inspect(connection).has_table("alembic_version"):
        return False
    known = sorted(file.name[:4] for file in (FOLDER / "versions").glob("[0-9]*.py"))
    found = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if found is not None and found not in known:
        raise Unavailable(f"the database has schema {found}, from a newer turnledger; upgrade turnledger")
    return bool(found == known[-1])


def upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, "head")
