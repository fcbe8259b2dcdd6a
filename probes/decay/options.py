from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from ledger.rules.decay import Unit
from probes.check.options import RuleOptions
from probes.decay.plot import plot
from probes.decay.result import DecayReport
from probes.options import OutputFile, local


def _picture(file: Path | None) -> Path | None:
    if file and file.suffix.lower() not in (".png", ".svg"):
        raise ValueError("the name must end in .png or .svg")
    return file


def _singular(given: Any) -> Any:
    return given.lower().removesuffix("s") if isinstance(given, str) else given


PlotFile = Annotated[OutputFile, AfterValidator(_picture)]
PLOT = "Also draw the curves in this .png or .svg file."


class DecayOptions(RuleOptions):
    threshold: float = Field(0.5, gt=0, lt=1, description="The level of compliance that ends the safe depth.")
    unit: Annotated[Unit, BeforeValidator(_singular)] = Field(
        "turn", description="What depth counts: turn or response."
    )
    plot: PlotFile = local(PLOT)

    def reports(self, result: DecayReport) -> Iterator[tuple[Path, bytes]]:
        if self.plot:
            yield self.plot, plot({"": result}, self.plot.suffix[1:].lower(), "")
