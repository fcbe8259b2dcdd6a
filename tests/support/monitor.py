"""Rules for the monitor's tests, and short ways to run its tasks."""

from api.monitor.alerts import list_alerts
from ledger.clock import now


def constraint(rule, **fields):
    return {"type": "constraint", "data": {"id": rule, **fields}}


NO_MIGRATIONS = constraint(
    "no-migrations", kind="omission", text="Never touch migrations/.", call={"arguments": "migrations/"}
)


def timed(*events, ago=0):
    return [each | {"time": now(-ago)} for each in events]


def drain(task):
    while task.step():
        pass
    return task


def raised(store, *fields, kinds=()):
    fields = fields or ("kind", "seq")
    return [tuple(getattr(alert, name) for name in fields) for alert in list_alerts(store, kinds=kinds)]
