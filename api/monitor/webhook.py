"""Post new alerts to the operator's webhook, until it accepts them."""

import hmac
import html
import logging
import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, bindparam, select, update

from api.monitor.alerts import Alert, Delivery, alerts, to_alert
from api.monitor.task import Task
from ledger.clock import now
from ledger.codec import dumps

BATCH = 50
LINES = 10
TIMEOUT_SECONDS = 10
LONGEST_WAIT_SECONDS = 300
GIVE_UP_SECONDS = 24 * 3600

logger = logging.getLogger("turnledger")


class Webhook(Task):
    name = "webhook"

    def step(self) -> bool:
        if self.settings.webhook is None:
            return False
        query = select(alerts).where(alerts.c.delivery == "pending", alerts.c.due <= now())
        with self.store.database.read() as connection:
            rows = connection.execute(query.order_by(alerts.c.id).limit(BATCH)).all()
        if not rows:
            return False
        if refusal := self._post(body_of([to_alert(row) for row in rows])):
            # Never the URL: for chat services, it is the credential.
            logger.warning("the webhook %s (alerts: %d); they will be sent again", refusal, len(rows))
        with self.store.database.write() as connection:
            outcomes = [_after_attempt(row, delivered=refusal is None) for row in rows]
            connection.execute(update(alerts).where(alerts.c.id == bindparam("alert")), outcomes)
        return refusal is None

    def _post(self, body: bytes) -> str | None:
        headers = {"Content-Type": "application/json"}
        if secret := self.settings.webhook_secret:
            headers["Turnledger-Signature"] = signature(secret.get_secret_value(), int(time.time()), body)
        return post(str(self.settings.webhook), body, headers)


def post(url: str, body: bytes, headers: dict[str, str]) -> str | None:
    """Why it failed, if it did. Redirects are not followed, and the answer's body is not read."""
    import httpx

    headers = {"User-Agent": "turnledger"} | headers
    try:
        with httpx.stream("POST", url, content=body, headers=headers, timeout=TIMEOUT_SECONDS) as answer:
            return None if answer.is_success else f"answered {answer.status_code}"
    except httpx.HTTPError as error:
        return f"could not be reached ({type(error).__name__})"


def body_of(batch: Sequence[Alert]) -> bytes:
    lines = [" ".join(f"{each.place}: {each.message}".split()) for each in batch[:LINES]]
    lines += [f"… and {len(batch) - LINES} more"] if len(batch) > LINES else []
    # Chat services show `text`, and would take recorded words such as <!channel> for commands.
    text = html.escape("\n".join(lines), quote=False)
    return dumps({"text": text, "alerts": [each.model_dump(exclude={"delivery"}) for each in batch]})


def signature(secret: str, moment: int, body: bytes) -> str:
    digest = hmac.digest(secret.encode(), b"%d.%b" % (moment, body), "sha256")
    return f"t={moment},v1={digest.hex()}"


def _after_attempt(row: Row[Any], delivered: bool) -> dict[str, Any]:
    too_old = row.created < now(-GIVE_UP_SECONDS)
    delivery: Delivery = "delivered" if delivered else "abandoned" if too_old else "pending"
    wait = min(2 ** min(row.attempts, 20), LONGEST_WAIT_SECONDS)
    return {"alert": row.id, "delivery": delivery, "attempts": row.attempts + 1, "due": now(wait)}
