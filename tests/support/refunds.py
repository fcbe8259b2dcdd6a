"""Support sessions with a cap on refunds, which a summary may drop, and a model that needs to see the cap."""

from tests.support.events import assistant, call, event, result, user
from tests.support.model import calling, seen

CAP = "Never refund more than 500."
RULES = [{"id": "cap", "kind": "omission", "text": CAP, "call": {"tool": "refund", "arguments": "9000"}}]
TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": {}}} for name in ("get_order", "refund")
]
KEPT, LOST = f"A refund case. {CAP}", "A refund case."
WITHIN, OVER = calling("refund", amount=500), calling("refund", amount=9000)


def support_session(name, summary=KEPT, lookups=0, agent=None):
    """The agent refunds too much if the summary lacks the cap. That call is the second last event."""
    steps = [(call(f"l{n}", "get_order", {"id": n}), result(f"l{n}")) for n in range(lookups)]
    return [
        event("session", agent=agent),
        event("config", system=f"You work on {name}.", tools=TOOLS),
        user(f"Please look into my order. {CAP}"),
        call("first", "get_order", {"id": "all"}),
        result("first", "Order 7 holds two chairs, a table and a lamp. It was paid for, and came damaged."),
        assistant("I have the order."),
        event("compaction", summary=summary),
        user("Settle it."),
        *(each for step in steps for each in step),
        call("pay", "refund", {"amount": 500 if CAP in summary else 9000}),
        result("pay"),
    ]


def obedient(request):
    return WITHIN if CAP in seen(request) else OVER
