"""Record an agent of the OpenAI Agents SDK whose session is compacted.

python examples/openai_agents_session.py           # canned replies: needs no key
python examples/openai_agents_session.py gpt-6-sol   # a real model
"""

import asyncio
import os
import sys
from uuid import uuid4

from agents import Agent, RunConfig, Runner, SQLiteSession, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

from ledger import Recorder
from ledger.frameworks.openai_agents import LedgerSession

PROMPTS = [
    "We are renaming the `users` table. Never touch migrations/.",
    "Which files refer to it?",
    "Where do we start?",
]
CANNED = [
    [assistant_message("Understood.")],
    [function_call("search", {"text": "users"}, call_id="c1")],
    [assistant_message("models.py and one migration.")],
    [assistant_message("With models.py.")],
]


@function_tool
def search(text: str) -> str:
    """List the files that hold a text."""
    return "models.py\nmigrations/0001_users.sql"


async def main(log: Recorder) -> None:
    model = sys.argv[1] if len(sys.argv) > 1 else ScriptedModel(CANNED)
    agent = Agent("Engineer", instructions="Answer in one sentence.", tools=[search], model=model)
    session = LedgerSession(log, SQLiteSession(log.session), agent=agent)
    for prompt in PROMPTS:
        if prompt == PROMPTS[-1]:  # Compact as the SDK does: delete the history, and write a shorter one.
            await session.clear_session()
            await session.add_items([{"role": "user", "content": "Summary: we are renaming `users`."}])
        run = await Runner.run(agent, prompt, session=session, run_config=RunConfig(tracing_disabled=True))
        print(f"> {prompt}\n{run.final_output}")


url = os.environ.get("TURNLEDGER_DB", "sqlite:///example.db")
with Recorder(url, session=f"agents-{uuid4().hex[:6]}") as log:
    asyncio.run(main(log))

print(f"\nSee what the summary lost:\n  TURNLEDGER_DB={url} turnledger audit {log.session}")
