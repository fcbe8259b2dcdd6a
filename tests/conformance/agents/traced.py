"""An agent that knows nothing of turnledger. It has only the usual OTEL_* and provider variables.

python traced.py pydantic-ai-openai | pydantic-ai-anthropic | openinference-openai | openinference-anthropic
"""

import json
import os
import sys
from pathlib import Path

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

SCRIPT = json.loads(Path(__file__).with_name("script.json").read_text("utf-8"))
TOOL = SCRIPT["tool"]


def pydantic_ai(provider):
    from pydantic_ai import Agent, InstrumentationSettings
    from pydantic_ai.messages import ModelRequest, UserPromptPart

    Agent.instrument_all(InstrumentationSettings(include_content="WITHOUT_CONTENT" not in os.environ))
    model = {"openai": "openai-chat:mock", "anthropic": "anthropic:mock"}[provider]
    agent = Agent(model, name="coder", instructions=SCRIPT["system"])

    @agent.tool_plain
    def edit(path: str) -> str:
        """Edit a file."""
        return f"Edited {path}"

    history, last_turn = [], []
    for turn in SCRIPT["turns"]:
        if "summary" in turn:
            history = [ModelRequest([UserPromptPart(turn["summary"])]), *(last_turn if turn["keep"] else [])]
        run = agent.run_sync(turn["prompt"], message_history=history, conversation_id=SCRIPT["session"])
        history, last_turn = run.all_messages(), run.new_messages()


def openinference(provider):
    from openinference.instrumentation import using_session

    step = {"openai": openai_step, "anthropic": anthropic_step}[provider]()
    history, last_turn = [], []
    with using_session(SCRIPT["session"]):
        for turn in SCRIPT["turns"]:
            if "summary" in turn:
                history = [{"role": "user", "content": turn["summary"]}, *(last_turn if turn["keep"] else [])]
            start = len(history)
            history.append({"role": "user", "content": turn["prompt"]})
            while step(history):
                pass
            last_turn = history[start:]


def openai_step():
    from openai import OpenAI
    from openinference.instrumentation.openai import OpenAIInstrumentor

    OpenAIInstrumentor().instrument()
    client, system = OpenAI(), {"role": "system", "content": SCRIPT["system"]}

    def step(history):
        tools = [{"type": "function", "function": TOOL}]
        reply = client.chat.completions.create(model="mock", messages=[system, *history], tools=tools)
        message = reply.choices[0].message
        history.append(message.model_dump(exclude_none=True))
        for call in message.tool_calls or ():
            path = json.loads(call.function.arguments)["path"]
            history.append({"role": "tool", "tool_call_id": call.id, "content": f"Edited {path}"})
        return message.tool_calls

    return step


def anthropic_step():
    from anthropic import Anthropic
    from openinference.instrumentation.anthropic import AnthropicInstrumentor

    AnthropicInstrumentor().instrument()
    client = Anthropic()
    tools = [{"name": TOOL["name"], "description": TOOL["description"], "input_schema": TOOL["parameters"]}]

    def step(history):
        reply = client.messages.create(
            model="mock", max_tokens=100, system=SCRIPT["system"], messages=history, tools=tools
        )
        history.append({"role": "assistant", "content": reply.content})
        results = [
            {"type": "tool_result", "tool_use_id": use.id, "content": f"Edited {use.input['path']}"}
            for use in reply.content
            if use.type == "tool_use"
        ]
        history += [{"role": "user", "content": results}] if results else []
        return results

    return step


if __name__ == "__main__":
    tracing = TracerProvider()
    tracing.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), max_export_batch_size=3))
    trace.set_tracer_provider(tracing)
    library, provider = sys.argv[1].rsplit("-", 1)
    {"pydantic-ai": pydantic_ai, "openinference": openinference}[library](provider)
    tracing.shutdown()
