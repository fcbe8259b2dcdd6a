"""Changing a test's own ledger behind the store's back, as its administrator could."""

from sqlalchemy import text


def tamper(store, *statements):
    with store.database.write() as connection:
        for trigger in ("events_no_delete", "events_no_update"):
            on = "" if store.database.file else " ON events"
            connection.execute(text(f"DROP TRIGGER IF EXISTS {trigger}{on}"))
        for statement in statements:
            connection.execute(text(statement))


def blank(connection, session, first, last):
    """The one update that the database allows."""
    update = "UPDATE events SET data = NULL, salt = NULL WHERE session = :s AND seq BETWEEN :first AND :last"
    connection.execute(text(update), {"s": session, "first": first, "last": last})
