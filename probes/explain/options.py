from pydantic import Field

from probes.comparison.options import PointOptions


class ExplainOptions(PointOptions):
    call: str | None = Field(None, min_length=1, description="The id of the tool call that went wrong.")

    @property
    def alters_histories(self) -> bool:
        return True
