from typing import Literal

from pydantic import BaseModel

from probes.result import Grounds, Result, counted

Kind = Literal["correction", "reminder", "routine"]
"""A rule or a complaint; a fact, a check or upkeep; a command such as "commit this"."""

_UNMERGED = "Without a model, only remarks in nearly the same words are put together."
_FILES_UNREAD = "CLAUDE.md and AGENTS.md are read only by the command, for a project that is on its machine."
_NO_PROJECT = "Sessions that name no project are counted as one project."
_TOO_FEW = "No project has two sessions to compare."


class Occasion(BaseModel):
    session: str
    seq: int
    quote: str


class Repeat(BaseModel):
    text: str
    """The most typical of the quotes."""
    kind: Kind
    count: int
    sessions: int
    project: str | None
    said: list[Occasion]
    line: str | None
    """What to add to CLAUDE.md or AGENTS.md. A routine command has none."""
    written: bool | None = None
    """Whether one of those files has it already. Null where they were not read."""
    written_in: str | None = None
    evidence: str | None = None
    """The file's own words."""


class Repeats(Result):
    items: list[Repeat]
    """The most worth writing down first."""
    total: int
    """Before `limit`."""
    sessions: int
    """Those in which the person typed something."""
    projects: int
    """Those with two or more such sessions."""
    warnings: list[str]
    """What was not read, or not shown to the model."""

    def grounds(self) -> Grounds:
        limits = {
            _UNMERGED: not self.model,
            _NO_PROJECT: any(item.project is None for item in self.items),
            _FILES_UNREAD: any(item.line and item.written is None for item in self.items),
        }
        obstacles = [*self.warnings, *self.error_causes, self.out_of_budget, not self.projects and _TOO_FEW]
        return Grounds(
            failed=any(item.kind != "routine" for item in self.items),
            compared=[f"What was typed in {counted(self.sessions, 'session')}."] if self.projects else [],
            obstacles=[each for each in obstacles if each],
            limits=[note for note, applies in limits.items() if applies],
        )

    @property
    def headline(self) -> str:
        if lines := sum(bool(item.line) for item in self.items):
            return f"You had to say {counted(lines, 'thing')} again and again."
        return "No correction or reminder came up again and again." if self.projects else ""

    @property
    def unfinished(self) -> bool:
        return bool(self.errors or self.out_of_budget)

    @property
    def exit_code(self) -> int:
        """A repeat is advice, and fails no build."""
        return 2 if self.unfinished else 0
