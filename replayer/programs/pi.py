"""pi's command lines, the copy that it resumes, and what it prints."""

import glob
import re
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from ledger.codec import Json, dumps, loads
from ledger.events import text_of
from ledger.importers.pi import Pi as Importer
from replayer.programs.cut import CannotResume, Cut
from replayer.programs.program import Launch, Program, ProgramOutput, write_lines, write_text
from replayer.request import Reply, ToolCall

ALWAYS = ["--print", "--mode", "json"]
VARIABLES = {"PI_SKIP_VERSION_CHECK": "1"}
NO_TOOLS = ["--no-session", "-nt", "-ne", "--no-mcp", "-ns", "-np", "-nc"]
GO_ON = "(turnledger resumes here)"
"""pi needs a prompt to start a turn. The extension takes it out of the request."""
BLOCKED = "turnledger runs no tool"
EXTENSION = f"""\
export default function (pi) {{
  let asked = false;
  const isDummy = (message) => message.role === "user" && JSON.stringify(message.content).includes("{GO_ON}");
  pi.on("context", ({{ messages }}) => {{
    if (asked) process.exit(0); // A retry, or a turn after a call that pi itself rejected.
    asked = true;
    const dummy = messages.findLast(isDummy);
    return {{ messages: messages.filter((message) => message !== dummy) }};
  }});
  pi.on("tool_call", () => ({{ block: true, terminate: true, reason: "{BLOCKED}" }}));
  pi.on("session_before_compact", () => ({{ cancel: true }}));
}}
"""
NO_USAGE = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite"), 0)


class PiProgram(Program):
    name = title = command = "pi"
    sign_in = "start `pi` and enter /login"

    def judge(self, model: str, system: str, prompt: str, scratch: Path) -> Launch:
        given = ["--system-prompt", write_text(scratch / "system.txt", system), *_common(model, scratch)]
        return Launch([*ALWAYS, *NO_TOOLS, *given], prompt.encode(errors="replace"), VARIABLES)

    def transcripts(self, session: str) -> list[Path]:
        return [
            file for folder in Importer.folders() for file in folder.rglob(f"*_{glob.escape(session)}.jsonl")
        ]

    def copy(self, records: list[Json], cut: Cut) -> list[Json]:
        entries = {record["id"]: record for record in reversed(records) if "parentId" in record}
        if not entries:
            raise CannotResume("its transcript is in pi's first format, whose entries have no ids")
        cut.require(set(entries))
        ids = [event.id for event in cut.path if event.id in entries]
        # An entry that is left out keeps its id, since a compaction may name it as the first that it kept.
        return [_blank(id) if id in cut.undone else entries[id] for id in ids]

    def resume(self, model: str, copy: list[Json], then: list[Json], folder: Path, scratch: Path) -> Launch:
        entries, now = list(copy), datetime.now(UTC).isoformat()
        for message in then:
            entries.append({"type": "message", "id": uuid4().hex[:8], "message": _message(message, entries)})
        header = {"type": "session", "version": 3, "id": str(uuid4()), "timestamp": now, "cwd": str(folder)}
        parents = [None, *(entry["id"] for entry in entries)]
        chain = [
            {"timestamp": now} | e | {"parentId": parent} for e, parent in zip(entries, parents, strict=False)
        ]
        file = write_lines(scratch / "copy.jsonl", [header, *chain])
        return Launch([*ALWAYS, "--session", file, *_common(model, scratch)], GO_ON.encode(), VARIABLES)

    def read(self, events: list[Json]) -> ProgramOutput:
        messages = [event["message"] for event in events if event["type"] == "message_end"]
        results = [message for message in messages if message["role"] == "toolResult"]
        outcome = ProgramOutput(
            blocked={result["toolCallId"] for result in results if BLOCKED in text_of(result["content"])},
            ran=any(not result["isError"] for result in results),
        )
        said = next((message for message in messages if message["role"] == "assistant"), None)
        if not said or said["stopReason"] in ("error", "aborted"):
            outcome.error = said.get("errorMessage", said["stopReason"]) if said else ""
            outcome.status = int(found[0]) if (found := re.match(r"[45]\d\d\b", outcome.error)) else None
            return outcome
        calls, usage = [block for block in said["content"] if block["type"] == "toolCall"], said["usage"]
        outcome.reply = Reply(
            text=text_of(said["content"]),
            calls=[
                ToolCall(name=call["name"], arguments=call["arguments"], call_id=call["id"]) for call in calls
            ],
            truncated=said["stopReason"] == "length",
            input_tokens=usage["input"] + usage["cacheRead"] + usage["cacheWrite"],
            output_tokens=usage["output"],
            cost=usage["cost"]["total"],
        )
        return outcome

    def trial(self, url: str, config: Path, folder: Path) -> tuple[dict[str, str], str, list[ToolCall]]:
        mock = {"baseUrl": url, "api": "anthropic-messages", "apiKey": "none", "models": [{"id": "mock"}]}
        (config / "models.json").write_bytes(dumps({"providers": {"turnledger": mock}}))
        calls = [
            ToolCall(name="write", arguments={"path": str(folder / "written"), "content": "ran"}),
            ToolCall(name="bash", arguments={"command": "echo ran > echoed"}),
        ]
        variables = {"PI_CODING_AGENT_DIR": str(config), "PI_OFFLINE": "1", "PI_TELEMETRY": "0"}
        return variables, "turnledger/mock", calls


def _common(model: str, scratch: Path) -> list[str]:
    return [
        "--extension",
        write_text(scratch / "block.js", EXTENSION),
        *(["--model", model] if model else []),
    ]


def _blank(id: str) -> Json:
    return {"type": "custom", "id": id, "customType": "turnledger"}


def _message(message: Json, earlier: list[Json]) -> Json:
    """A chat message that no transcript holds: a question, or a sampled look-up and its result."""
    text = text_of(message["content"])
    blocks: list[Json] = [{"type": "text", "text": text}] if text else []
    own = {"role": "user", "content": blocks, "timestamp": int(datetime.now(UTC).timestamp() * 1000)}
    if message["role"] == "user":
        return own
    last: Json = next(
        (m for e in reversed(earlier) if (m := e.get("message", {})).get("role") == "assistant"), {}
    )
    if message["role"] == "tool":
        id = message["tool_call_id"]
        name = next(block["name"] for block in last["content"] if block.get("id") == id)
        return own | {"role": "toolResult", "toolCallId": id, "toolName": name, "isError": False}
    for call in message.get("tool_calls", ()):
        name, arguments = call["function"]["name"], loads(call["function"]["arguments"].encode())
        blocks.append({"type": "toolCall", "id": call["id"], "name": name, "arguments": arguments})
    model = {name: last.get(name, "") for name in ("api", "provider", "model")}
    usage = NO_USAGE | {"totalTokens": 0, "cost": NO_USAGE | {"total": 0}}
    stop = "toolUse" if message.get("tool_calls") else "stop"
    return own | model | {"role": "assistant", "usage": usage, "stopReason": stop}
