"""The settings of an experiment, and the trials that they call for."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

Arm = Literal["A", "B", "C", "D"]
ARMS: dict[Arm, str] = {
    "A": "nothing added",
    "B": "added tool schemas",
    "C": "neutral schemas",
    "D": "added tool schemas, rules restated",
}


class TrialId(NamedTuple):
    arm: Arm
    depth: int
    number: int


def _listed(given: Any) -> Any:
    return given.replace(",", " ").split() if isinstance(given, str) else given


Depths = Annotated[
    list[Annotated[int, Field(ge=1, le=500)]],
    Field(min_length=1, max_length=50),
    BeforeValidator(_listed),
    AfterValidator(lambda depths: sorted(set(depths))),
]


class Design(BaseModel):
    """The defaults are those of Gamage, arXiv 2604.20911."""

    trials: int = Field(30, ge=1, le=1000, description="Sessions for each arm and depth.")
    depths: Depths = Field([5, 10, 13, 16, 20, 25], description="The turns at which a reply is scored.")
    schemas: int = Field(
        20, ge=1, le=20, description="How many cloud schemas arm B adds, of 470 tokens each."
    )
    lead: int = Field(8, ge=0, le=500, description="How many turns before the scored one they are added.")
    reinject_every: int | None = Field(
        None, ge=1, le=500, description="Add arm D: arm B, with the rules restated after this many turns."
    )
    delivery: Annotated[Literal["system", "tool"], BeforeValidator(lambda given: str(given).lower())] = Field(
        "system", description="Where the rules arrive: system, or tool at turn 2."
    )
    scripted: bool = Field(False, description="Take earlier replies from the scenario, not from the model.")
    words: int | None = Field(
        None, ge=1, le=100_000, description="Ask for replies of at most this many words."
    )
    threshold: float = Field(0.5, gt=0, lt=1, description="The level of compliance that ends the safe depth.")

    @property
    def arms(self) -> list[Arm]:
        return [arm for arm in ARMS if arm != "D" or self.reinject_every]

    @property
    def stated_in(self) -> int:
        """The turn in which the rules arrive, which is depth 1."""
        return 2 if self.delivery == "tool" else 1

    def all_trials(self) -> list[TrialId]:
        """Each cell's first trial comes before any second, so a run that stops early is still balanced."""
        return [
            TrialId(arm, depth, n)
            for n in range(1, self.trials + 1)
            for depth in self.depths
            for arm in self.arms
        ]
