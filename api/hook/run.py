"""Answer one hook event.

The agent waits for this at every prompt and every stop, so what only a compaction needs is loaded there.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from api.hook import mailbox
from api.hook.payload import Payload, read_payload
from api.hook.saving import Saving


def run_hook() -> None:
    """Never raises: exit code 2 would block the agent, and any other failure would interrupt the person."""
    problems: list[str] = []
    with _collecting(problems, "the hook did nothing"):
        if output := _answer(read_payload(sys.stdin.buffer.read()), problems):
            _write(sys.stdout.fileno(), output)
    with suppress(OSError):
        for problem in problems:
            _write(sys.stderr.fileno(), problem)


def _answer(payload: Payload, problems: list[str]) -> str:
    notice = ""
    match payload.event, payload.source:
        case ("PreCompact" | "PostCompact", _) | ("SessionStart", "compact"):
            return _guard(payload, problems)
        case "SessionEnd", _:
            _saved(Saving(payload.transcript), problems)
            mailbox.take(payload.session)
            return ""
        case "Stop", _:
            _saved(Saving(payload.transcript, linger=True), problems)
            notice = mailbox.take(payload.session)
        case "PreToolUse", _ if payload.tool in ("mcp__turnledger__recall", "mcp__turnledger__read"):
            return _recalling(payload, problems)
        case "UserPromptSubmit", _:
            notice = mailbox.take(payload.session)
    return _reply([notice, *problems])


def _guard(payload: Payload, problems: list[str]) -> str:
    saving = Saving(payload.transcript)  # It runs while the guard loads.

    from api.hook.guard import Lessons, for_model, for_summariser
    from api.hook.notice import notice_of_losses
    from api.hook.path import path_so_far
    from api.hook.pins import Pins
    from api.hook.settings import GuardMode, HookSettings

    saved, guard = _saved(saving, problems), HookSettings.load().guard
    if guard is GuardMode.OFF:
        return _reply(problems) if payload.event == "SessionStart" else ""
    pins, path, lessons = [], [], Lessons()
    with _collecting(problems, "the pins were not restated"):
        pins = [pin.text for pin in Pins().holding_in(*payload.folders)]
    with _collecting(problems, "the standing orders were not restated"):
        path = path_so_far(payload, saved)
        lessons = Lessons.of(path) if guard is GuardMode.ALL else lessons
    if payload.event == "PreCompact":
        return for_summariser(pins, lessons)
    restated = for_model(pins, lessons)
    if payload.event == "SessionStart":
        return _reply(problems, restated)
    # After /compact the model is sent whatever PostCompact prints, so the notice waits for the next event.
    typed = [event for event in path if event.from_human or event.kind == "compaction"]
    if typed and payload.summary is not None and not payload.from_subagent:
        mailbox.leave(payload.session, notice_of_losses(typed, payload.summary, restated), typed[0].session)
    return ""


def _recalling(payload: Payload, problems: list[str]) -> str:
    """Bring the ledger up to date, and name the session: the server is not told of --continue or /clear."""
    given = payload.tool_input if isinstance(payload.tool_input, dict) else {}
    answer: dict[str, object] = {"hookEventName": "PreToolUse", "permissionDecision": "allow"}
    if payload.tool.endswith("recall"):
        _saved(Saving(payload.transcript), problems)
        answer["updatedInput"] = given | {"session": given.get("session") or payload.session}
    return json.dumps({"hookSpecificOutput": answer})


def _saved(saving: Saving, problems: list[str]) -> bool:
    with _collecting(problems, "this session was not saved"):
        return saving.wait()
    return False


def _reply(for_person: list[str], for_model: str = "") -> str:
    reply: dict[str, object] = {}
    if message := "\n".join(filter(None, for_person)):
        reply["systemMessage"] = message
    if for_model:
        reply["hookSpecificOutput"] = {"hookEventName": "SessionStart", "additionalContext": for_model}
    return json.dumps(reply, ensure_ascii=False) if reply else ""


@contextmanager
def _collecting(problems: list[str], consequence: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = "".join(filter(str.isprintable, str(error)[:500])) or type(error).__name__
        problems.append(f"turnledger: {consequence}: {cause}")


def _write(descriptor: int, text: str) -> None:
    """Past Python's own buffer, which would fail the exit if nobody reads any more."""
    with os.fdopen(descriptor, "wb", closefd=False) as stream:
        stream.write(text.encode(errors="replace") + b"\n")
