from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from ledger.errors import BadInput
from ledger.wiring import Wiring
from probes.audit.options import MeaningOptions
from probes.options import Flag, Session
from probes.reconstruction.ask import SAMPLES
from probes.reconstruction.probe import Probe, load_probes
from probes.reconstruction.stored import check_sources


class GenerateOptions(MeaningOptions):
    session: Session
    at: int | None = Field(
        None, ge=1, description="From the history up to here. Default: each compaction, or else the end."
    )

    @property
    def calls_model(self) -> bool:
        return bool(self.model)

    def check(self, wiring: Wiring) -> None:
        if (self.at or 0) > (events := wiring.store.session(self.session).events):
            raise BadInput(
                f"session {self.session!r} has {events} events, so `at` must be from 1 to {events}"
            )


class ProbeOptions(MeaningOptions):
    session: Session
    compaction: int | None = Field(None, ge=1, description="One compaction's seq. Default: each.")
    accepted: bool = Field(False, description="Leave out the probes that nobody has reviewed.")
    samples: int = Field(SAMPLES, ge=1, le=25, description="Replies on each history for a probe that fails.")
    probes: Annotated[list[Probe] | None, Flag("file", load_probes, metavar="FILE")] = Field(
        None, max_length=10_000, description="Ask these probes, not the stored ones."
    )

    @classmethod
    def read_flags(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """A file may hold other sessions' probes too, which must not be stored with this one's job."""
        fields = super().read_flags(given)
        if file := given.get("file"):
            fields["probes"] = [each for each in fields["probes"] if each.session == fields["session"]]
            if not fields["probes"]:
                raise BadInput(f"{file} has no probe of session {fields['session']!r}")
        return fields

    def check(self, wiring: Wiring) -> None:
        compactions = [snapshot.seq for snapshot in wiring.store.snapshots(self.session)]
        if not compactions:
            raise BadInput(
                f"session {self.session!r} has no compaction; `turnledger gate --compactor` can try one"
            )
        if self.compaction not in (None, *compactions):
            raise BadInput(f"event {self.compaction} is not a compaction; `turnledger snapshots` lists them")
        check_sources(wiring.store, [each for each in self.probes or () if each.session == self.session])
