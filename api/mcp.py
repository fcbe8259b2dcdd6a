"""The MCP server: `recall` and `read`, on standard input and output. It only reads the ledger."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from ledger.errors import LedgerError

if TYPE_CHECKING:
    from ledger.store import Store

INSTRUCTIONS = (
    "Compaction drops details, and a new session starts with none. Before you ask the user to repeat "
    "something, redo an investigation or retry a command that may have failed before, call `recall`."
)
READ_ONLY = ToolAnnotations(read_only_hint=True, destructive_hint=False, open_world_hint=False)


def create_server(open_store: Callable[[], "Store"]) -> MCPServer[Any]:
    """The agent waits for it at every start, so the ledger and the search load with the first call."""
    server = MCPServer[Any](
        "turnledger", instructions=INSTRUCTIONS, version=version("turnledger"), log_level="WARNING"
    )

    @server.tool(annotations=READ_ONLY, structured_output=False)
    def recall(
        query: Annotated[str, Field(description="A question in plain words. Names and paths help.")],
        context: Context[Any, Any],
        session: Annotated[str | None, Field(description="Leave it out for your own session.")] = None,
    ) -> str:
        """Search what compaction removed from this session, and then the project's other sessions: the user's
        own words, your findings, and commands that failed. It returns a few ranked quotations."""
        # Codex names its session in each call. Claude Code's variable is stale after --continue,
        # so its hook fills `session` in.
        thread = (context.request_context.meta or {}).get("threadId")
        own = session or (thread if isinstance(thread, str) else os.environ.get("CLAUDE_CODE_SESSION_ID"))
        with _plain_errors():
            from probes.recall import answers

            return answers.recall(open_store(), query, own, str(Path.cwd()))

    @server.tool(annotations=READ_ONLY, structured_output=False)
    def read(
        session: str,
        seq: int,
        offset: Annotated[int, Field(description="Where to go on in a long event.")] = 0,
    ) -> str:
        """Read in full an event that `recall` quoted, with what came just before and after it."""
        with _plain_errors():
            from probes.recall import answers

            return answers.read(open_store(), session, seq, offset)

    return server


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except LedgerError as error:
        raise ToolError(str(error)) from None
