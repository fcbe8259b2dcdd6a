"""The monitor's policy, adopted limits and counts, and each alert's rule and agent."""

from alembic import op
from sqlalchemy import BigInteger, Column, Connection, LargeBinary, Text, text

from ledger.codec import dumps, loads

revision = "0011"
down_revision = "0010"

Key = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "monitor_state", Column("name", Text, primary_key=True), Column("value", LargeBinary, nullable=False)
    )
    op.create_table(
        "tallies",
        Column("session", Key, primary_key=True),
        Column("task", Text, primary_key=True),
        Column("policy", Text, nullable=False),
        Column("events", BigInteger, nullable=False),
        Column("counts", LargeBinary, nullable=False),
    )
    op.add_column("alerts", Column("rule", Text))
    op.add_column("alerts", Column("agent", Text))
    op.create_index("alerts_rule", "alerts", ["kind", "rule", "agent", "historic"])
    _label_violations(op.get_bind())
    _adopt_the_limits_in_force(op.get_bind())


def _label_violations(connection: Connection) -> None:
    query = text(
        "SELECT alerts.id, finding, about FROM alerts JOIN sessions ON sessions.id = alerts.session "
        "WHERE kind = 'violation' AND alerts.id > :after ORDER BY alerts.id LIMIT 1000"
    )
    after = 0
    while rows := connection.execute(query, {"after": after}).all():
        labelled = [
            {"id": id, "rule": _label(finding, "rule"), "agent": _label(about, "agent")}
            for id, finding, about in rows
        ]
        connection.execute(text("UPDATE alerts SET rule = :rule, agent = :agent WHERE id = :id"), labelled)
        after = rows[-1].id


def _label(stored: bytes, name: str) -> str:
    return str(loads(bytes(stored)).get(name) or "").replace("\0", "")[:200]


def _adopt_the_limits_in_force(connection: Connection) -> None:
    """Until now the monitor followed the last 20 decay runs, and its alerts must not end with an upgrade."""
    runs = "SELECT id, result FROM jobs WHERE kind = 'decay' AND state = 'done' ORDER BY id DESC LIMIT 20"
    limits = {}
    for id, stored in reversed(connection.execute(text(runs)).all()):
        result = loads(bytes(stored)) if stored else {}
        for rule in result.get("rules", ()):
            figures = {"depth": rule.get("certified_depth"), "tokens": rule.get("stb")}
            if any(figure is not None for figure in figures.values()):
                about = {"rule": rule["id"], "model": rule.get("model"), "unit": result.get("unit", "turn")}
                limits[rule["id"], rule.get("model")] = about | figures | {"source": f"job {id}"}
    insert = text("INSERT INTO monitor_state (name, value) VALUES ('limits', :value)")
    connection.execute(insert, {"value": dumps(list(limits.values()))})
