"""What every analysis returns. Exit codes, badges and alerts only read its verdict."""

from pydantic import computed_field

from probes.verdict import Verdict
from replayer.usage import Usage


class Result(Usage):
    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict:
        return self.conclude()

    def conclude(self) -> Verdict:
        return "inconclusive"

    @property
    def outcome(self) -> str:
        """One word for a list of runs."""
        return self.verdict

    @property
    def unfinished(self) -> bool:
        """Whether failed calls or a cap kept it from its answer."""
        return False

    @property
    def exit_code(self) -> int:
        return 1 if self.verdict == "fail" else 2 if self.unfinished else 0
