"""Name the agents whose files no importer reads. Some look enough like a known format to be misread."""

from ledger.codec import Json


def other_agent(record: Json) -> str | None:
    match record:
        case {"type": str(kind), "data": dict(), "parentId": _} if "." in kind:
            return "GitHub Copilot CLI"
        case {"requests": list(), "responderUsername": _}:
            return "GitHub Copilot Chat"
        case {"sessionId": _, "projectHash": _}:
            return "Gemini CLI"
        case {"sessionId": _, "message": {"parts": list()}}:
            return "Qwen Code"
        case {"sessionID": _, "id": _}:
            return "an OpenCode from before its SQLite store"
        case {"type": "session_start", "id": _}:
            return "Factory Droid"
        case {"role": str(), "message": {"content": _}} if "type" not in record and "content" not in record:
            return "Cursor"
        case {"ts": int(), "type": "say" | "ask"}:
            return "Cline or Roo Code"
        case {"sessionId": _, "history": list()}:
            return "Continue"
        case {"working_dir": _, "description": _} | {"working_dir": _, "conversation": _}:
            return "Goose"
        case {"role": "_checkpoint" | "_usage" | "_system_prompt"}:
            return "Kimi CLI"
        case {"v": int(), "id": str(id), "messages": list()} if id.startswith("T-"):
            return "Amp"
    return None
