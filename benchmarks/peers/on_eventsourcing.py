"""One aggregate for each session, saved 500 events at a time, as the floor is."""

import json
import sys
import time
from urllib.parse import urlsplit

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event

BATCH = 500


class Session(Aggregate):
    @event("Recorded")
    def record(self, sent: dict) -> None:
        pass


def settings(database: str) -> dict[str, str]:
    url = urlsplit(database)
    if not url.scheme:
        return {"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": database}
    return {
        "PERSISTENCE_MODULE": "eventsourcing.postgres",
        "POSTGRES_DBNAME": url.path[1:],
        "POSTGRES_HOST": str(url.hostname),
        "POSTGRES_PORT": str(url.port),
        "POSTGRES_USER": str(url.username),
        "POSTGRES_PASSWORD": "unused",
    }


def main(database: str, events: list[dict]) -> dict[str, float]:
    with Application(settings(database)) as application:
        sessions = {name: Session() for name in {sent["session"] for sent in events}}
        application.save(*sessions.values())
        began = time.perf_counter()
        for start in range(0, len(events), BATCH):
            for sent in events[start : start + BATCH]:
                sessions[sent["session"]].record(sent)
            application.save(*sessions.values())
        took = time.perf_counter() - began
        assert application.recorder.max_notification_id() == len(sessions) + len(events)
    return {"rate": len(events) / took}


if __name__ == "__main__":
    json.dump(main(**json.load(sys.stdin)), sys.stdout)
