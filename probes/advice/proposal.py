"""Group failures, and change a compactor in three places: its instruction, its fields and its kept tools."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from pydantic import BaseModel

from ledger.context import MemoryLog, build_context
from ledger.tokens import message_tokens
from probes.advice.failures import Failure
from probes.advice.topics import REMEDIES, Topic
from replayer.compactors import Recipe

PLAIN = Recipe(prompt="Summarise this conversation for an agent that will carry on from it.")
KEPT_SHARE = 0.25
"""The most of the history that kept tools may take up. Beyond it, a summary copies from their results."""
EXAMPLES = 3


class FailureGroup(BaseModel):
    topic: Topic
    tool: str | None
    problem: str
    failures: int
    confirmed: int
    """How many are more than a guess from wording."""
    sessions: int
    sources: dict[str, int]
    examples: list[Failure]


class Advice(BaseModel):
    groups: list[FailureGroup]
    """The best supported first."""
    instruction: list[str]
    """Sentences added to the compaction instruction."""
    fields: list[str]
    """Headings added to those that a summary must have."""
    keep_tools: list[str]
    """Tools added to those whose results stay word for word."""
    compactor: Recipe | None
    """With all three changes. Null where there is nothing to change."""
    learned_from: list[str]
    held_out: list[str]
    """Sessions that it did not learn from, to test it on. Those with failures come first."""
    notes: list[str]


def held_back(sessions: Iterable[str], share: float) -> list[str]:
    """A share of the sessions, but never all. Their names' hashes choose, so every run agrees."""
    shuffled = sorted(sessions, key=lambda session: hashlib.sha256(session.encode()).digest())
    return shuffled[: min(max(round(share * len(shuffled)), share > 0), len(shuffled) - 1)]


def tool_sizes(log: MemoryLog) -> Counter[str]:
    """The tokens of each tool's calls and results in the full history. All the rest is under ""."""
    sizes, names = Counter[str](), {}
    for message in build_context(log, history="full").messages:
        for call in message.get("tool_calls", ()):
            names[call["id"]] = call["function"]["name"]
            sizes[names[call["id"]]] += message_tokens([{"tool_calls": [call]}])
        sizes[names.get(message.get("tool_call_id"), "")] += message_tokens([message | {"tool_calls": None}])
    return sizes


def propose(
    failures: Sequence[Failure], sizes: Mapping[str, int], base: Recipe, held_out: list[str]
) -> Advice:
    groups = _grouped(failures)
    held_out = [session for session in held_out if session not in base.learned_from]
    keep_tools, notes = _affordable(groups, sizes, base)
    instruction, fields = [], []
    for group in groups:
        if group.tool not in (*base.keep_tools, *keep_tools):
            remedy, tool = REMEDIES[group.topic], _named(group.tool)
            instruction.append(remedy.instruction.format(tool=tool))
            fields += [remedy.field.format(tool=tool)] if remedy.field else []
    instruction = [each for each in instruction if each not in (base.prompt or "")]
    fields = [each for each in fields if each not in base.fields]
    changed = bool(instruction or fields or keep_tools)
    if groups and not changed:
        notes.append("The compactor already follows all this advice. Try a larger `keep_last`.")
    if any(group.topic == "unexplained" for group in groups):
        notes.append("Run `turnledger explain` on the unexplained points, and then `advise` again.")
    if changed and not held_out:
        notes.append("No session is left to test it on. A pass on those it learned from proves little.")
    learned_from = sorted({failure.session for failure in failures})
    return Advice(
        groups=groups,
        instruction=instruction,
        fields=fields,
        keep_tools=keep_tools,
        compactor=_amended(base, instruction, fields, keep_tools, learned_from) if changed else None,
        learned_from=learned_from,
        held_out=held_out,
        notes=notes,
    )


def _grouped(failures: Sequence[Failure]) -> list[FailureGroup]:
    """One loss counts once, however many runs found it."""
    found: dict[tuple[Topic, str | None], dict[tuple[str, int], Failure]] = defaultdict(dict)
    for failure in sorted(failures, key=lambda each: not each.confirmed):
        found[failure.topic, failure.tool].setdefault((failure.session, failure.seq), failure)
    groups = [
        FailureGroup(
            topic=topic,
            tool=tool,
            problem=REMEDIES[topic].problem.format(tool=_named(tool)),
            failures=len(alike),
            confirmed=sum(each.confirmed for each in alike.values()),
            sessions=len({session for session, _ in alike}),
            sources=Counter[str](each.source for each in alike.values()),
            examples=list(alike.values())[:EXAMPLES],
        )
        for (topic, tool), alike in found.items()
    ]
    return sorted(groups, key=lambda group: (-group.confirmed, -group.sessions, group.problem))


def _affordable(
    groups: list[FailureGroup], sizes: Mapping[str, int], base: Recipe
) -> tuple[list[str], list[str]]:
    """The tools to keep, and a note on each that is too large."""
    kept, notes, total = [], [], max(sum(sizes.values()), 1)
    room = KEPT_SHARE - sum(sizes.get(tool, 0) for tool in base.keep_tools) / total
    for tool in (group.tool for group in groups if group.tool and group.tool not in base.keep_tools):
        if (share := sizes.get(tool, 0) / total) <= room:
            kept.append(tool)
            room -= share
        else:
            notes.append(f"{_named(tool)} is {share:.0%} of the history, so it is summarised and not kept.")
    return kept, notes


def _amended(
    base: Recipe, instruction: list[str], fields: list[str], keep_tools: list[str], sessions: list[str]
) -> Recipe:
    changes: dict[str, object] = {"name": "advised", "keep_tools": [*base.keep_tools, *keep_tools]}
    changes["learned_from"] = sorted({*base.learned_from, *sessions})
    if instruction or fields:  # These need a summary, even where the compactor made none.
        changes["prompt"] = "\n".join([base.prompt or PLAIN.instruction, *instruction])
        changes |= {"fields": [*base.fields, *fields], "mask_results": None}
    return Recipe.model_validate(base.model_dump(exclude_unset=True) | changes)


def _named(tool: str | None) -> str:
    """A recorded name goes into a prompt, so only as one short word."""
    return re.sub(r"[^\w.-]", "_", (tool or "")[:64])
