from typing import Literal

from pydantic import Field

from probes.comparison.options import PointOptions


class ExplainOptions(PointOptions):
    call: str | None = Field(None, min_length=1, description="The id of the tool call that went wrong.")

    @property
    def alters_histories(self) -> bool:
        return True

    baseline: Literal["full", "before"] | None = Field(
        None,
        description="The history to compare with. Default: full, if it fits the model.",
        examples=["full", "before"],
    )
