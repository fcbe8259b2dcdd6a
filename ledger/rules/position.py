"""The state of a session that rules depend on: its turn, grants, calls, and where each rule was stated."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from ledger.events import Event, text_of
from ledger.lineage import Lineage
from ledger.rules.findings import Success, TurnCall
from ledger.rules.rule import Rule
from ledger.tokens import MESSAGE_TOKENS, estimate_tokens

SHORTEST_STATEMENT = 8
"""In bytes. A shorter text turns up in messages by chance."""


class LastStated(NamedTuple):
    """Where a rule was last stated."""

    turn: int = 1
    responses: int = 0
    seq: int | None = None
    """The event that told the model, if it is known."""


@dataclass
class Position:
    """Fields are replaced and never changed in place, so a copy is cheap and a rewind only restores one."""

    rules: dict[str, Rule]
    """Those in force that apply to the session."""
    statements: dict[str, LastStated] = field(default_factory=dict)
    seq: int = 0
    turn: int = 0
    responses: int = 0
    compactions: int = 0
    reshaped: int = 0
    """The seq of the latest compaction or edit. The context has only grown since."""
    growth: int = 0
    """The estimated tokens of that growth."""
    model: str | None = None
    system: str = ""
    """The system prompt, as `wording` gives it."""
    system_seq: int = 0
    system_tokens: int = 0
    tool_tokens: int = 0
    human: str = ""
    human_seq: int = 0
    actions: frozenset[str] = frozenset()
    """The tools with a standing grant."""
    grants: tuple[str, ...] = ()
    """The ids of calls that were granted before they were made."""
    refusals: tuple[Event, ...] = ()
    """This turn's refusals of calls that have not been made yet."""
    calls: TurnCall | None = None
    succeeded: Success | None = None
    lineage: Lineage = field(default_factory=Lineage)
    exempt: dict[str, Rule] = field(init=False)
    """The rules whose `applies_to` leaves the session out."""
    with_patterns: list[tuple[str, Rule]] = field(init=False)
    phrases: dict[str, str] = field(init=False)
    """For each rule, the `wording` that states it."""

    def __post_init__(self) -> None:
        self.enforce(self.rules)

    def enforce(self, rules: dict[str, Rule]) -> None:
        self.exempt = {
            id: rule
            for id, rule in rules.items()
            if rule.applies_to and not rule.applies_to.covers(self.lineage)
        }
        self.rules = rules = {id: rule for id, rule in rules.items() if id not in self.exempt}
        self.with_patterns = [(id, rule) for id, rule in rules.items() if rule.has_pattern]
        self.phrases = {id: phrase for id, rule in rules.items() if (phrase := _phrase(rule.text))}

    def identify(self, lineage: Lineage) -> None:
        if lineage is not self.lineage:
            self.lineage = lineage
            self.enforce(self.rules | self.exempt)

    def copy(self) -> "Position":
        # Several times quicker than `replace`, and it runs for each response.
        copy = object.__new__(Position)
        copy.__dict__ = self.__dict__.copy()
        return copy

    def depth(self, rule: str, unit: str = "turn") -> int:
        """How deep a response made here is, counted from where the rule was last stated. The first is 1."""
        stated = self.statements.get(rule, _START)
        return 1 + (max(self.turn, 1) - stated.turn if unit == "turn" else self.responses - stated.responses)

    def here(self, seq: int | None) -> LastStated:
        return LastStated(max(self.turn, 1), self.responses, seq)

    def restate(self, rule: Rule, source: "Position | None") -> None:
        """Take in a constraint, with how things stood after the event that it names as its source."""
        if source:
            stated = source.here(source.seq)
        elif states(wording(self.human), rule):
            stated = self.here(self.human_seq)
        elif states(self.system, rule):
            stated = self.here(self.system_seq)
        else:
            stated = self.here(self.statements.get(rule.id, _START).seq)
        self.statements = self.statements | {rule.id: stated}

    def begin_turn(self, prompt: Event) -> None:
        self.turn, self.calls, self.refusals = self.turn + 1, None, ()
        self.human, self.human_seq = normalize("NFC", text_of(prompt.as_message["content"])), prompt.seq

    def add_input(self, event: Event) -> None:
        """Take in a message or a result that the model did not write."""
        content = event.as_message["content"]
        self.growth += MESSAGE_TOKENS + estimate_tokens(content)
        if self.phrases:
            self._note_statements(wording(text_of(content)), event.seq)

    def configure(self, event: Event) -> None:
        data = event.as_config
        self.model = data.get("model", self.model)
        if data.get("context_from"):
            self.reshaped, self.growth = event.seq, 0
        if "tools" in data:
            self.tool_tokens = estimate_tokens(data["tools"] or None)
        if "system" in data:
            earlier, self.system = self.system, wording(text_of(data["system"]))
            self.system_tokens = estimate_tokens(data["system"])
            if self.system != earlier:
                self._replace_system(event.seq, earlier)

    def _replace_system(self, seq: int, earlier: str) -> None:
        """The model no longer sees the old prompt's rules, unless the new one has it too."""
        self.statements = {
            id: stated._replace(seq=None) if stated.seq == self.system_seq else stated
            for id, stated in self.statements.items()
        }
        self.system_seq = seq
        self._note_statements(self.system, seq, unless_in=earlier)

    def _note_statements(self, words: str, seq: int, unless_in: str = "") -> None:
        if stated := [
            id for id, phrase in self.phrases.items() if phrase in words and phrase not in unless_in
        ]:
            self.statements = self.statements | dict.fromkeys(stated, self.here(seq))


_START = LastStated()


def wording(text: str) -> str:
    """Text without the differences of letter case and line wrapping."""
    return " ".join(normalize("NFC", text).casefold().split())


def states(words: str, rule: Rule) -> bool:
    """Whether a `wording` holds the rule's text."""
    phrase = _phrase(rule.text)
    return phrase is not None and phrase in words


@lru_cache(maxsize=2048)
def _phrase(text: str) -> str | None:
    phrase = wording(text).rstrip(".!。")
    return phrase if len(phrase.encode(errors="replace")) >= SHORTEST_STATEMENT else None
