"""What a run asked of a model."""

from pydantic import BaseModel


class Usage(BaseModel):
    """What every document about a run with a model says. Subclass it and pass `**dict(sampler.usage())`."""

    model: str | None = None
    calls: int = 0
    """Requests that the run sent, failed ones included."""
    errors: int = 0
    """Requests that failed."""
    error_causes: list[str] = []
    reused: int = 0
    """Samples that were already stored."""
    cost: float | None = None
    """In US dollars; null where the model's price is unknown."""
    out_of_budget: str | None = None
    """Which cap ended the run, if one did."""
