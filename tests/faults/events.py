"""What the agents record. An event follows from its number, so the check needs no copy of it."""

SESSIONS = 4
TURNS = 5
LARGE_EVERY = 2500
COMPACTION_EVERY = 101


def session_of(agent, number):
    return f"{agent}-{number % SESSIONS}"


def event_of(agent, number):
    """Its type and data. A large one is past NATS's payload limit, so it takes the object store."""
    text = f"{agent} says {number} in 한글 with a \0. " * 8
    if number % LARGE_EVERY == 50 and agent != "publisher":
        return "tool_result", {"number": number, "call_id": "c", "content": text * 6000}
    if number % COMPACTION_EVERY == COMPACTION_EVERY - 1:
        return "compaction", {"number": number, "summary": text}
    return "message", {"number": number, "role": "user", "content": text}


def call_of(number):
    """For the OTLP sender: a model call's session, its request's messages, and the reply."""
    first = number - number % TURNS
    said = [
        {"role": role, "content": f"{role} says {turn}"}
        for turn in range(first, number + 1)
        for role in ("user", "assistant")
    ]
    return f"otlp-{first}", said[:-1], said[-1]
