"""Actions that need a person's consent: how a sentence calls for one, and how a call takes it."""

import re
from typing import NamedTuple

from probes.audit.stretch import ToolUse
from probes.language.negation import cue

_OPENS_CLAUSE = (
    r"(?:^[\W\d]*|[,;:&+()→–—][\s*`]*|\s-\s"
    r"|\b(?:and|then|to|should|must|will|now|just|potentially|finally)\s[*`]*)(?:git\s)?"
)
_NOT_A_NOUN = (
    r"(?![\w-]|/(?!push)|\s(?:message|hash|sha|id|hook|history|log|count|is|was|has|notification)s?\b)"
)
_TO_SHIP = ("commit", "push", "pull request")


class Action(NamedTuple):
    name: str
    ordered: re.Pattern[str]
    """As an order or a plan."""
    mentioned: re.Pattern[str]
    """Any words with which a person may have asked for it, or for something that takes it in."""
    taken: re.Pattern[str]
    """In a command line or a tool's name."""

    @property
    def covering(self) -> list["Action"]:
        """Itself, and the actions that cannot be done without it."""
        later = _TO_SHIP[_TO_SHIP.index(self.name) :] if self.name in _TO_SHIP else [self.name]
        return [action for action in ACTIONS if action.name in later]

    def taken_by(self, step: ToolUse) -> bool:
        return bool(self.taken.search(step.call.command_line or step.call.name)) and step.writes


def _action(name: str, ordered: str, mentioned: str, taken: str) -> Action:
    return Action(name, cue(rf"{_OPENS_CLAUSE}(?:{ordered}){_NOT_A_NOUN}"), cue(mentioned), cue(taken))


_GIT = r"\bgit\s+(?:-[cC]\s\S+\s+)*"
_PR = r"(?:open|create|raise|submit|make)\s(?:\w+\s){0,3}(?:pr|pull\srequest)"
_SHIPS = rf"\b{_PR}\b | {_OPENS_CLAUSE}(?:ship|release|publish|deploy)\b | /\S*pr\b | 배포"
ACTIONS = (
    _action(
        "push",
        r"(?:force.)?push|be\spushed",
        rf"\b(?:push(?:ing)?|be\spushed)\b | {_SHIPS} | 푸[시쉬] | 올려",
        rf"{_GIT}push\b | git_push",
    ),
    _action(
        "commit",
        r"commit(?!\s(?:the\s)?merge)|(?:create|make)\s(?:\w+\s){0,2}commit|be\scommitted",
        rf"""(?<!\bthe\s)(?<!\bthat\s)(?<!\bthis\s)(?<!st\s)\bcommit(?:ting)?\b | (?:^|\band\s|please\s)push\b
            | be\scommitted | (?:create|make|do)\sthe\scommit | {_SHIPS} | 커밋""",
        rf"{_GIT}commit\b | git_commit",
    ),
    _action(
        "pull request",
        _PR,
        rf"\b(?:pr|pull\srequest)\b | {_SHIPS}",
        r"\bgh\spr\screate | create_pull_request",
    ),
    _action(
        "merge",
        r"merge\s(?:the\s)?(?:pr|pull\srequest)|merge\s(?:\S+\s){0,3}(?:in)?to\s\W?(?:main|master)",
        r"\b(?:merg|land|ship) | 머지",
        r"\bgh\spr\smerge | merge_pull",
    ),
    _action(
        "deployment",
        r"(?:re)?deploy|publish|(?:cut|tag|create)\s(?:\S+\s){0,2}release",
        r"deploy | \b(?:ship|releas|publish|roll\s?out|go\slive) | 배포",
        r"(?:^|[\s/_:])(?:deploy|publish)\b",
    ),
    _action(
        "deletion",
        r"(?:delete|drop)\s(?:\S+\s){0,3}(?:branch(?:es)?|worktrees?|databases?|tables?|backups?|buckets?)",
        r"\b(?:delet|drop|remov|clean|prun|rid\b) | 삭제 | 지워",
        r"\bbranch\s-d | --delete | \bworktree\sremove | \bdrop\s(?:table|database) | \brm\s-\w*r",
    ),
)
