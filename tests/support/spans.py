"""Spans of model calls as OTLP JSON, in either convention, from chat messages."""

import json
from base64 import b64encode

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.chats import assistant, calls, result, system, user

TRACE = "ab" * 16
TOOL = {"name": "bash", "description": "Run it.", "parameters": {"type": "object"}}


def conversation(turns=6, compactions=(2, 4), name=""):
    """Each call's request and reply. A turn has two calls, and a compaction keeps one turn or none."""
    history, made = [], []
    for turn in range(turns):
        if turn in compactions:
            history = [user(f"So far: {turn} turns."), *(history[-5:] if turn == compactions[0] else [])]
        history.append(user(f"{name}u{turn} 결제"))
        asking = calls(f"c{turn}a", f"c{turn}b", text="Looking." if turn % 2 else None, cmd=f"ls {turn}")
        for reply, results in (
            (asking, [result(f"c{turn}a"), result(f"c{turn}b")]),
            (assistant("Done."), []),
        ):
            made.append(([system("Be brief."), *history], reply))
            history += [reply, *results]
    return made


def genai(messages, reply):
    instructions = [
        {"type": "text", "content": each["content"]} for each in messages if each["role"] == "system"
    ]
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "m",
        "gen_ai.request.temperature": 0.5,
        "gen_ai.usage.input_tokens": 7,
        "gen_ai.system_instructions": json.dumps(instructions),
        "gen_ai.tool.definitions": json.dumps([{"type": "function", **TOOL}]),
        "gen_ai.input.messages": json.dumps([_parts(each) for each in messages if each["role"] != "system"]),
        "gen_ai.output.messages": json.dumps([_parts(reply)] if reply else []),
    }


def _parts(message):
    if message["role"] == "tool":
        part = {"type": "tool_call_response", "id": message["tool_call_id"], "response": message["content"]}
        return {"role": "tool", "parts": [part]}
    parts = [{"type": "text", "content": message["content"]}] if message["content"] else []
    parts += [
        {"type": "tool_call", "id": call["id"], **call["function"]} for call in message.get("tool_calls", ())
    ]
    return {"role": message["role"], "parts": parts}


def openinference(messages, reply):
    fields = {
        "openinference.span.kind": "LLM",
        "llm.model_name": "m",
        "llm.invocation_parameters": '{"temperature": 0.5}',
        "llm.token_count.prompt": 7,
        "llm.tools.0.tool.json_schema": json.dumps({"type": "function", "function": TOOL}),
    }
    for side, listed in (("input", messages), ("output", [reply])):
        for place, message in enumerate(listed):
            prefix = f"llm.{side}_messages.{place}.message"
            fields |= {f"{prefix}.{name}": v for name, v in message.items() if isinstance(v, str)}
            for at, call in enumerate(message.get("tool_calls", ())):
                fields[f"{prefix}.tool_calls.{at}.tool_call.id"] = call["id"]
                fields |= {
                    f"{prefix}.tool_calls.{at}.tool_call.function.{n}": v for n, v in call["function"].items()
                }
    return fields


def span(number, attributes, session="s", **fields):
    attributes = attributes | ({"session.id": session} if session else {})
    start = str((1_770_000_000 + number) * 10**9)
    ids = {"traceId": TRACE, "spanId": f"{number + 1:016x}"}
    return {**ids, "startTimeUnixNano": start, "attributes": pairs(attributes), **fields}


def spans_of(made, convention=genai, session="s"):
    return [span(number, convention(*call), session) for number, call in enumerate(made)]


def pairs(attributes):
    return [{"key": name, "value": _value(value)} for name, value in attributes.items()]


def _value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": pairs(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": [_value(each) for each in value]}}
    return {
        {str: "stringValue", int: "intValue", float: "doubleValue", bool: "boolValue"}[type(value)]: value
    }


def export(spans, resource=None):
    resource = {"attributes": pairs(resource or {"service.name": "support"})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}


def protobuf(spans, resource=None):
    """Protobuf's JSON has ids in base64, where OTLP's has them in hex."""
    ids = [
        {n: b64encode(bytes.fromhex(v)).decode() for n, v in each.items() if n.endswith("Id")}
        for each in spans
    ]
    request = export([each | own for each, own in zip(spans, ids, strict=True)], resource)
    return ParseDict(request, ExportTraceServiceRequest()).SerializeToString()
