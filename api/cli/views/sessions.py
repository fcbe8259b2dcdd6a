"""Sessions, events and contexts in a terminal."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import PureWindowsPath
from typing import Any

from rich.text import Text

from api.cli.output import console, plain, print_lines, printable, say, styled
from api.paging import Page
from ledger.codec import dumps
from ledger.context import Context
from ledger.events import Event, text_of
from ledger.search import Hit
from ledger.store import SessionInfo, Store

STYLES = {
    "user": "bold cyan",
    "assistant": "green",
    "tool_call": "blue",
    "tool_result": "dim",
    "tool": "dim",
    "compaction": "bold magenta",
    "edit": "magenta",
    "rewind": "magenta",
    "approval": "yellow",
    "constraint": "yellow",
    "decision": "yellow",
}
FOLDED_CHARACTERS = 1000


def show_sessions(sessions: list[SessionInfo]) -> None:
    if not sessions:
        say("No sessions yet. Run `turnledger import PATH`, or `turnledger demo`.")
        return
    # Not a table, which would fold the ids that people copy. The latest comes last, next to the prompt.
    for session in sorted(sessions, key=lambda session: session.date):
        compactions = session.counts.get("compaction")
        size = f"{session.events:,} events" + (f", {compactions} compaction(s)" if compactions else "")
        gaps = Text(f", {session.gaps:,} missing" if session.gaps else "", "red")
        say(
            plain(session.id, "bold")
            + Text(f"  {session.date[:16].replace('T', ' ')} UTC  {size}", "dim")
            + gaps
        )
        if about := " · ".join(filter(None, [folder_name(session), session.name or session.agent])):
            say(Text("  ") + plain(about, limit=max(console.width - 2, 60)))


def folder_name(session: SessionInfo) -> str:
    return PureWindowsPath(session.project or "").name


def show_hits(page: Page[Hit], store: Store) -> None:
    if not page.items:
        say("No event holds these words.")
    for id, hits in groupby(page.items, lambda hit: hit.session):
        session = store.session(id)
        about = " · ".join(filter(None, [folder_name(session), session.name, session.date[:10]]))
        say(plain(id, "bold") + Text("  ") + plain(about, "dim", limit=120))
        for hit in hits:
            say(plain(f"  #{hit.seq} {hit.type}  ", "cyan") + plain(hit.excerpt))
    if page.next:
        say("There are more: narrow the search, or raise --limit.", "dim")


def show_timeline(events: Iterable[Event], *, whole: bool = False, live: bool = False) -> None:
    """A line an event, printed as it comes, because a timeline may be long or live."""
    dim, width = styled("dim"), console.width
    labels = {label: styled(style) for label, style in STYLES.items()}

    def line(event: Event) -> str:
        label = event.as_message["role"] if event.kind == "message" else event.type
        label = "runtime" if label == "user" and not event.from_human else label
        seq, padded = f"{event.seq:>6}  ", f"{label:<12}"
        text = printable(gist(event), None if whole else max(width - len(seq) - len(padded), 20))
        return dim.format(seq) + labels.get(label, "{}").format(padded) + text

    print_lines(map(line, events), live=live)


def gist(event: Event) -> str:
    data, approval, compaction = event.data, event.as_approval, event.as_compaction
    match event.kind:
        case "erased":
            return "[erased]"
        case "message":
            return text_of(event.body) or _kinds_of_parts(event.body)
        case "tool_call":
            return f"{event.as_call['name']} {text_of(event.body)}"
        case "tool_result":
            return ("[error] " if event.as_result.get("is_error") else "") + text_of(event.body)
        case "approval":
            about = approval.get("call_id"), approval.get("action"), approval.get("reason")
            return " ".join(filter(None, (approval["state"], *about)))
        case "constraint":
            return f"{event.as_constraint['id']}: {event.as_constraint.get('text', '')}"
        case "compaction" if (listed := compaction.get("context")) is not None:
            return f"the context is now {len(listed)} item(s)"
        case "compaction":
            kept = compaction.get("keep") or ()
            return f"keeps {len(kept)} event(s); summary: {compaction.get('summary') or 'none'}"
        case "rewind":
            return f"back to {event.refers_to or 'the start'}"
        case "other" if isinstance(kind := data.get("subtype") or data.get("type"), str):
            return f"{kind} {dumps(data).decode()}"
    return dumps(data).decode()


def _kinds_of_parts(content: Any) -> str:
    """Such as `[reasoning]`, for a message without text."""
    kinds = dict.fromkeys(part["type"] for part in content or () if part["type"] != "text")
    return f"[{', '.join(kinds) or 'no text'}]"


def show_context(context: Context, *, whole: bool = False) -> None:
    say(f"{context.session} after event {context.at}, {context.history} history", "bold")
    say(f"{len(context.messages)} message(s), {len(context.tools)} tool(s), about {context.tokens:,} tokens")
    say(f"Fidelity: {context.fidelity}", "yellow" if context.missing else "")
    for missing in context.missing:
        say(f"  missing: {missing}", "yellow")
    for message, seqs in zip(context.messages, context.sources, strict=True):
        source = f"  event {', '.join(map(str, seqs))}" if seqs else ""
        say(Text.assemble("\n", (message["role"], STYLES.get(message["role"], "bold")), (source, "dim")))
        calls = (call["function"] for call in message.get("tool_calls", ()))
        for text in (
            text_of(message["content"]),
            *(f"→ {call['name']} {call['arguments']}" for call in calls),
        ):
            _say_folded(text, whole)


def _say_folded(text: str, whole: bool) -> None:
    if text:
        say(text if whole else text[:FOLDED_CHARACTERS])
    if not whole and len(text) > FOLDED_CHARACTERS:
        say(f"… {len(text) - FOLDED_CHARACTERS:,} more characters; --whole prints them", "dim")
