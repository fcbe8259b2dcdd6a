"""What every analysis returns, and the one way to a verdict. Exit codes, badges and alerts only read it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, final

from pydantic import computed_field

from replayer.usage import Usage

Verdict = Literal["pass", "fail", "inconclusive"]

NOTHING_COMPARED = "Nothing was put to the test."
PROVIDER_CHANGED = "The provider cleared part of the context itself, and what it cleared was not recorded."
MOST_NAMED = 3


@dataclass(frozen=True)
class Grounds:
    """What a verdict rests on, in sentences. A pass means that a failure could have shown, and did not."""

    failed: bool = False
    compared: Sequence[str] = ()
    """What was put to the test. Without any there is no pass."""
    obstacles: Sequence[str] = ()
    """What could not be examined, and may hide a failure. With any there is no pass."""
    limits: Sequence[str] = ()
    """What was not examined, and lies outside what a pass claims."""

    @property
    def verdict(self) -> Verdict:
        if self.failed:
            return "fail"
        return "pass" if self.compared and not self.obstacles else "inconclusive"

    @property
    def untested(self) -> list[str]:
        """Never empty for an inconclusive verdict."""
        found = list(dict.fromkeys([*self.obstacles, *self.limits]))
        return found or ([NOTHING_COMPARED] if self.verdict == "inconclusive" else [])

    @classmethod
    def of_parts(cls, parts: Iterable[tuple[str, "Grounds"]]) -> "Grounds":
        """The worst of several, such as arms. Each comes with the words that lead its sentences."""
        failed, compared, obstacles, limits = False, list[str](), list[str](), list[str]()
        for lead, part in parts:
            failed |= part.failed
            compared += [lead + each for each in part.compared]
            unsettled = part.verdict == "inconclusive"
            (obstacles if unsettled else limits).extend(lead + each for each in part.untested)
        return cls(failed, compared, obstacles, limits)

    @classmethod
    def stored(cls, verdict: Verdict | None, compared: Sequence[str], untested: Sequence[str]) -> "Grounds":
        """Of a part of a document, which keeps the outcome of its own grounds."""
        if verdict in ("pass", "fail"):
            return cls(verdict == "fail", compared, limits=untested)
        return cls(compared=compared, obstacles=untested or [NOTHING_COMPARED])


class Result(Usage):
    def grounds(self) -> Grounds:
        """From the stored fields alone, so that a stored result gives the same again."""
        return Grounds()

    @computed_field  # type: ignore[prop-decorator]
    @property
    @final
    def verdict(self) -> Verdict:
        return self.grounds().verdict

    @computed_field  # type: ignore[prop-decorator]
    @property
    def compared(self) -> list[str]:
        """What was put to the test."""
        return list(self.grounds().compared)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def untested(self) -> list[str]:
        """What the run could not examine."""
        return self.grounds().untested

    def beside_untested(self, notes: Iterable[str]) -> list[str]:
        """Without those that `untested` already tells."""
        told = " ".join(self.untested)
        return [note for note in notes if note not in told]

    @property
    def headline(self) -> str:
        """A sentence to follow the verdict."""
        return ""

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


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def named(things: Iterable[object]) -> str:
    """The first few, and how many more there are."""
    names = list(dict.fromkeys(map(str, things)))
    more = f" and {len(names) - MOST_NAMED:,} more" if names[MOST_NAMED:] else ""
    return ", ".join(names[:MOST_NAMED]) + more
