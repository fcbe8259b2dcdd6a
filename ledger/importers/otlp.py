"""OTLP JSON: one export request, or one to a line as a collector's file exporter writes them."""

import tempfile
from dataclasses import dataclass
from typing import IO

from ledger.codec import Json, dumps, loads
from ledger.errors import BadInput
from ledger.importers.reader import Events, Reader
from ledger.importers.source import Record
from ledger.traces.calls import read_span
from ledger.traces.otlp import is_otlp, spans_of_json


@dataclass
class Otlp(Reader):
    """Spans are written as they end, so calls are put aside on disk, and come out sorted by their start."""

    format = "otlp"

    def __post_init__(self) -> None:
        self._aside: IO[bytes] | None = None
        self._places: list[tuple[tuple[str, int], int]] = []

    @staticmethod
    def recognises(value: Json) -> bool:
        return is_otlp(value)

    def read(self, record: Record) -> Events:
        if record.value.keys() & {"resourceLogs", "resourceMetrics"}:
            return ()  # One file may get all three signals.
        faults = []
        for span in spans_of_json(record.value):
            try:
                if isinstance(span, BadInput):
                    raise span
                if call := read_span(span):
                    self._aside = self._aside or tempfile.TemporaryFile()  # noqa: SIM115 (`end` closes it)
                    self._places.append((call.order, self._aside.tell()))
                    self._aside.write(dumps(call.event()) + b"\n")
            except BadInput as error:
                faults.append(str(error))
        if faults:
            raise BadInput(faults[0] + (f"; and {len(faults) - 1} more span(s)" if faults[1:] else ""))
        return ()

    def end(self) -> Events:
        if self._aside:
            with self._aside as aside:
                for _, place in sorted(self._places):
                    aside.seek(place)
                    yield loads(aside.readline())
        self.__post_init__()
