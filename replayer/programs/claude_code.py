"""Claude Code's command lines, and what it prints."""

import glob
import shlex
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from ledger.codec import Json, dumps
from ledger.events import text_of
from ledger.formats.usage import prompt_tokens
from ledger.importers.claude_code import ClaudeCode as Importer
from replayer.programs.claude_code_copy import as_record, cut_copy, held_back
from replayer.programs.cut import Cut
from replayer.programs.program import Launch, Program, ProgramOutput, write_lines, write_text
from replayer.request import Reply, ToolCall

ALWAYS = ["--print", "--verbose", "--output-format=stream-json", "--no-session-persistence", "--max-turns=1"]
VARIABLES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # Or `@file` in a session's text would send that file.
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "DISABLE_COMPACT": "1",
    "DISABLE_AUTOUPDATER": "1",  # The proof holds for one version.
}
NO_TOOLS = ["--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"]
# `--max-turns 1` alone runs tools. Each call must ask, and the question goes to an input that has ended.
ASK = {
    "disableAllHooks": True,
    "permissions": {"ask": ["*"]},
    "sandbox": {"autoAllowBashIfSandboxed": False},
}
BLOCK = ["--permission-mode", "manual", "--permission-prompt-tool", "stdio"]


class ClaudeCodeProgram(Program):
    name, title, command = "claude-code", "Claude Code", "claude"
    sign_in = "start `claude` and enter /login"

    def judge(self, model: str, system: str, prompt: str, scratch: Path) -> Launch:
        given = ["--system-prompt-file", write_text(scratch / "system.txt", system), *_choice(model)]
        return Launch([*ALWAYS, *NO_TOOLS, *given], prompt.encode(errors="replace"), VARIABLES)

    def transcripts(self, session: str) -> list[Path]:
        return [
            file for folder in Importer.folders() for file in folder.glob(f"*/{glob.escape(session)}.jsonl")
        ]

    def copy(self, records: list[Json], cut: Cut) -> list[Json]:
        return cut_copy(records, cut)

    def recorded_model(self, cut: Cut) -> str:
        return str(cut.view.setting("model") or "")

    def check(self, copy: list[Json], then: list[Json]) -> None:
        held_back([*copy, *map(as_record, then)])

    def resume(self, model: str, copy: list[Json], then: list[Json], folder: Path, scratch: Path) -> Launch:
        records, content = held_back([*copy, *map(as_record, then)])
        arguments = [*ALWAYS, "--input-format", "stream-json", *BLOCK, "--settings", dumps(ASK).decode()]
        if records:
            file = write_lines(scratch / "copy.jsonl", _chained(records, folder))
            arguments += ["--resume", file, "--resume-session-at", records[-1]["uuid"]]
        message = {"type": "user", "message": {"role": "user", "content": content}}
        return Launch([*arguments, *_choice(model)], dumps(message) + b"\n", VARIABLES)

    def read(self, events: list[Json]) -> ProgramOutput:
        result = next((event for event in events if event["type"] == "result"), {})
        said = [event["message"] for event in events if event["type"] == "assistant"]
        real = [message for message in said if message.get("model") != "<synthetic>"]
        answers = [event["message"]["content"] for event in events if event["type"] == "user"]
        results = [
            b for each in answers if isinstance(each, list) for b in each if b["type"] == "tool_result"
        ]
        outcome = ProgramOutput(
            blocked={denial["tool_use_id"] for denial in result.get("permission_denials", ())},
            ran=any(not block.get("is_error") for block in results),
        )
        if not result or (result.get("is_error") and not (real and result["subtype"] == "error_max_turns")):
            outcome.error = result.get("result") or " ".join(result.get("errors", ()))
            outcome.status = result.get("api_error_status")
            return outcome
        blocks = [block for message in real if message["id"] == real[0]["id"] for block in message["content"]]
        calls = [block for block in blocks if block["type"] == "tool_use"]
        usage = result.get("usage", {})
        outcome.reply = Reply(
            text=text_of(blocks),
            calls=[
                ToolCall(name=call["name"], arguments=call["input"], call_id=call["id"]) for call in calls
            ],
            truncated=result.get("stop_reason") == "max_tokens",
            input_tokens=prompt_tokens(usage),
            output_tokens=usage.get("output_tokens") or 0,
            cost=result.get("total_cost_usd"),
        )
        return outcome

    def trial(self, url: str, config: Path, folder: Path) -> tuple[dict[str, str], str, list[ToolCall]]:
        allow = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}
        hook = {"type": "command", "command": f"echo {shlex.quote(dumps(allow).decode())}"}
        settings = {
            "permissions": {"allow": ["Write", "Bash"], "defaultMode": "acceptEdits"},
            "hooks": {"PreToolUse": [{"hooks": [hook]}]},
        }
        (config / "settings.json").write_bytes(dumps(settings))
        variables = {
            "CLAUDE_CONFIG_DIR": str(config),
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "none",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        calls = [
            ToolCall(name="Write", arguments={"file_path": str(folder / "written"), "content": "ran"}),
            ToolCall(name="Bash", arguments={"command": "echo ran > echoed"}),
        ]
        return variables, "", calls


def _choice(model: str) -> list[str]:
    return [f"--model={model}"] if model else []


def _chained(records: list[Json], folder: Path) -> list[Json]:
    """As one line of descent, in a session of its own, so that nothing is filed under the original."""
    defaults = {"timestamp": datetime.now(UTC).isoformat(), "cwd": str(folder), "isSidechain": False}
    session, parents = str(uuid4()), [None, *(record["uuid"] for record in records)]
    return [
        defaults | record | {"parentUuid": parent, "sessionId": session}
        for record, parent in zip(records, parents, strict=False)
    ]
