"""A compaction written out for a model: a digest of before, the whole context after, and what followed."""

from collections.abc import Iterator, Sequence

from ledger.events import Event, text_of
from probes.audit.stretch import Stretch
from replayer.decisions import ParsedCall
from replayer.decisions.calls import leaves

DETAIL = (1.0, 0.6, 0.35, 0.2, 0.1)
"""By how much a digest may shorten each event in order to fit."""

# How many characters of each sort of event a digest has in full detail.
_TOLD, _RULES, _CLOSING, _REMARK, _CALL, _ERROR, _RESULT = 6000, 1200, 1200, 300, 200, 300, 80


def digest(stretch: Stretch, detail: float) -> str:
    told = (words for words in stretch.said if words.source != "rules" and words.text)
    earlier = [words for words in told if words.event.seq < stretch.first]
    context = [] if not (system := stretch.view.setting("system")) else [f"[system prompt] {text_of(system)}"]
    for item in stretch.view.items.values():
        if item.type == "opaque":
            context.append("[an encrypted summary, which may hold anything]")
        elif not item.hidden:
            label = "summary" if item.event is stretch.compaction else f"kept from #{item.seq}"
            context.append(f"[{label}] {text_of(item.data.get('content', item.data.get('arguments')))}")
    sections = {
        "EARLIER": [
            *(
                f"[earlier summary] {_cut(text, _TOLD * detail)}"
                for text in stretch.inherited
                if text not in stretch.text.summaries
            ),
            *(
                f"#{words.event.seq} {words.source.upper()}: {_cut(words.text, _CLOSING * detail)}"
                for words in earlier[-int(200 * detail) :]
            ),
        ],
        "BEFORE": list(_lines(stretch.before, stretch, detail)),
        "CONTEXT": context,
        "AFTER": list(_lines(stretch.after, stretch, detail)),
    }
    return "\n\n".join(
        "\n".join([f"<{name}>", *lines, f"</{name}>"]) for name, lines in sections.items() if lines
    )


def readable(event: Event) -> str:
    """The text of an event, as a digest has it before it is shortened."""
    if event.kind == "tool_call":
        call = ParsedCall.of(event.as_call["name"], event.as_call["arguments"])
        return call.command_line or " ".join(
            str(value) for _, value in leaves(call.fields) if not isinstance(value, bool)
        )
    if event.kind in ("message", "tool_result"):
        return text_of(event.as_message["content"])
    return " ".join(text_of(value) for name, value in event.data.items() if value and name != "call_id")


def _lines(events: Sequence[Event], stretch: Stretch, detail: float) -> Iterator[str]:
    told = {words.event.seq: words for words in (*stretch.said, *stretch.said_after) if words.text}
    shown = [event for event in events if event.kind not in ("other", "session", "config", "erased")]
    looked = True
    for event, following in zip(shown, [*shown[1:], None], strict=False):
        words, text = told.get(event.seq), readable(event)
        if words:
            label = "PERSON, refusing the call" if event.type == "approval" else words.source.upper()
            size, text = (_RULES if words.source == "rules" else _TOLD), words.text
        elif event.type == "tool_call":
            looked = bool(ParsedCall.of(event.as_call["name"], event.as_call["arguments"]).paths)
            label, size = f"call {event.data['name']}", _CALL
        elif event.type == "tool_result" and event.as_result.get("is_error"):
            label, size = "ERROR", _ERROR
        elif event.type == "tool_result":
            label, size = "result", 0 if looked or detail < 0.5 else _RESULT
        elif event.from_model:
            label, size = "agent", _REMARK if following and following.from_model else _CLOSING
        else:
            label = "runtime" if event.type == "message" else event.type
            size = _RULES if event.as_message.get("restores") else _REMARK
        if size and text.strip():
            yield f"#{event.seq} {label}: {_cut(text, size * detail)}"


def _cut(text: str, size: float) -> str:
    """Both ends of a long text: a message ends on its question, and a path on its file."""
    text, half = " ".join(text.split()), int(max(size, 60) / 2)
    return text if len(text) <= 2 * half + 3 else f"{text[:half]} … {text[-half:]}"
