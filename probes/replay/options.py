from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from probes.comparison.options import PointOptions, SamplingOptions
from replayer.arms import ArmName


def _arm_names(given: Any) -> Any:
    names = given.split(",") if isinstance(given, str) else given
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        names = [name.strip().lower() for name in names if name.strip()]
        if not names or len(set(names)) < len(names):
            raise ValueError("name each arm once, such as full,compacted")
    return names


class ReplayOptions(SamplingOptions, PointOptions):
    arms: Annotated[list[ArmName] | None, BeforeValidator(_arm_names)] = Field(
        None,
        description="Among full, before, compacted, reinjected, diluted and padded. "
        "The first is the baseline. Default: full,compacted.",
        examples=[["full", "compacted"], ["before", "compacted"], ["full", "before", "compacted"]],
    )
    ask: str | None = Field(None, min_length=1, description="Put this question to the model at that point.")
    schemas: int = Field(20, ge=1, le=20, description="How many tools the diluted and padded arms add.")
