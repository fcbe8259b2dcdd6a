"""Send violations and findings to the operator's OTLP endpoint, as `gen_ai.evaluation.result` events."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any

from api.monitor.alerts import Alert, list_alerts, response_at
from api.monitor.state import read_state, write_state
from api.monitor.task import Task
from api.monitor.webhook import GIVE_UP_SECONDS, LONGEST_WAIT_SECONDS, post
from ledger.clock import now
from ledger.codec import Json
from ledger.wiring import Wiring

if TYPE_CHECKING:
    from opentelemetry.proto.common.v1.common_pb2 import KeyValue
    from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

EVENT = "gen_ai.evaluation.result"
KINDS = ("violation", "loss", "possible_loss", "probe", "decision")
BATCH = 100

logger = logging.getLogger("turnledger")


class Evaluations(Task):
    name = "evaluations"

    def __init__(self, wiring: Wiring, throttle: Callable[[], None] = lambda: None) -> None:
        super().__init__(wiring, throttle)
        self._failures, self._due = 0, 0.0

    def step(self) -> bool:
        if self.settings.otlp_endpoint is None or time.monotonic() < self._due:
            return False
        batch = list_alerts(
            self.store, kinds=KINDS, after=read_state(self.store, "exported") or 0, limit=BATCH
        )
        if not batch:
            return False
        # One from old history is worth sending only if it has a span to go on.
        news = (
            each
            for each in batch
            if each.created > now(-GIVE_UP_SECONDS) and (each.trace_id or not each.historic)
        )
        records = [record for alert in news for record in self._records(alert)]
        refusal = self._send(records) if records else None
        if refusal == "answered 400":  # OTLP forbids sending that again.
            logger.error("the OTLP endpoint refused %d evaluations as invalid", len(records))
        elif refusal:
            logger.warning("the OTLP endpoint %s; the evaluations will be sent again", refusal)
            self._due = time.monotonic() + min(2**self._failures, LONGEST_WAIT_SECONDS)
            self._failures += 1
            return False
        self._failures = 0
        write_state(self.store, "exported", batch[-1].id)
        return True

    def _records(self, alert: Alert) -> Iterator["LogRecord"]:
        """An audit's alert gives one for each finding, on the response with the harm or else the next."""
        detail = alert.detail
        for finding in detail.get("findings", ()):
            words = f'{finding["reason"]} "{finding["quote"]}"'.strip()
            name, seq = f"compaction.{finding['kind']}", finding["effect"] or alert.seq
            yield self._record(alert, name, seq, words, finding["blame"])
        if "findings" not in detail:
            words = " ".join(filter(None, [alert.message, detail.get("quote")]))
            name = alert.rule or f"compaction.{alert.kind}"
            yield self._record(alert, name, alert.seq, words, detail.get("cause"))

    def _record(self, alert: Alert, name: str, seq: int, explanation: str, cause: str | None) -> "LogRecord":
        from opentelemetry.proto.logs.v1.logs_pb2 import SEVERITY_NUMBER_WARN, LogRecord

        response = response_at(self.store, alert.session, seq)
        attributes = {
            "event.name": EVENT,  # For receivers that are older than the field.
            "gen_ai.evaluation.name": name,
            "gen_ai.evaluation.score.label": "review" if alert.kind == "possible_loss" else "fail",
            "gen_ai.evaluation.score.value": None if alert.kind == "possible_loss" else 0.0,
            "gen_ai.evaluation.explanation": explanation,
            "gen_ai.response.id": response and response.id,
            "gen_ai.conversation.id": alert.session,
            "gen_ai.agent.name": alert.agent,
            "turnledger.alert.id": alert.id,
            "turnledger.seq": seq,
            "turnledger.cause": cause,
        }
        moment = int(datetime.fromisoformat(alert.created).timestamp() * 10**6) * 1000
        record = LogRecord(
            event_name=EVENT,
            time_unix_nano=moment,
            observed_time_unix_nano=moment,
            severity_number=SEVERITY_NUMBER_WARN,
            attributes=_attributes(attributes),
        )
        with suppress(ValueError):  # Anyone may record ids, and one of another form would spoil the batch.
            trace, span = map(bytes.fromhex, (response and response.span) or ("", ""))
            if (len(trace), len(span)) == (16, 8):
                record.trace_id, record.span_id = trace, span
        return record

    def _send(self, records: list["LogRecord"]) -> str | None:
        from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

        request = ExportLogsServiceRequest()
        logs = request.resource_logs.add(resource={"attributes": _attributes({"service.name": "turnledger"})})
        logs.scope_logs.add(scope={"name": "turnledger"}, log_records=records)
        headers = {"Content-Type": "application/x-protobuf", **self.settings.otlp_header_values}
        return post(self.settings.otlp_logs_url, request.SerializeToString(), headers)


def _attributes(values: Json) -> list["KeyValue"]:
    from opentelemetry.proto.common.v1.common_pb2 import KeyValue

    fields = {str: "string_value", int: "int_value", float: "double_value"}
    typed: dict[str, Any] = {
        key: {fields[type(value)]: value} for key, value in values.items() if value is not None
    }
    return [KeyValue(key=key, value=value) for key, value in typed.items()]
