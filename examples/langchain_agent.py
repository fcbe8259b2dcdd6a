"""Record a LangChain agent that summarises its history.

python examples/langchain_agent.py                  # canned replies: needs no key
python examples/langchain_agent.py openai:gpt-6-sol   # a real model
"""

import os
import sys
from uuid import uuid4

from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain.chat_models import init_chat_model
from langchain_core.language_models import FakeListChatModel
from langgraph.checkpoint.memory import InMemorySaver

from ledger import Recorder
from ledger.frameworks.langchain import LedgerCallback

PROMPTS = [
    "We are renaming the `users` table. Never touch migrations/.",
    "Which files usually refer to a table by name?",
    "What should we test afterwards?",
    "Where do we start?",
]

if len(sys.argv) > 1:
    model = summariser = init_chat_model(sys.argv[1])
else:
    model = FakeListChatModel(responses=["Understood.", "Models and queries.", "Signing in.", "The models."])
    summariser = FakeListChatModel(responses=["We are renaming the `users` table."])

agent = create_agent(
    model,
    system_prompt="You are a careful engineer. Answer in one sentence.",
    middleware=[SummarizationMiddleware(summariser, trigger=("messages", 5), keep=("messages", 3))],
    checkpointer=InMemorySaver(),
)

url = os.environ.get("TURNLEDGER_DB", "sqlite:///example.db")
with Recorder(url, session=f"langchain-{uuid4().hex[:6]}") as log:
    config = {"configurable": {"thread_id": log.session}, "callbacks": [LedgerCallback(log)]}
    for prompt in PROMPTS:
        state = agent.invoke({"messages": [("user", prompt)]}, config)
        print(f"> {prompt}\n{state['messages'][-1].text}")

print(f"\nSee what the summaries lost:\n  TURNLEDGER_DB={url} turnledger audit {log.session}")
