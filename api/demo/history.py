"""Six made-up weeks for the overview: a support agent whose new version forgets a cap, and a coder."""

import random
from collections.abc import Iterator

from ledger.clock import now
from ledger.codec import Json

DAY = 86_400
DAYS, SESSIONS_A_DAY = 42, 4
RELEASED = 9
"""How many days ago version 2 came out, which compacts early."""

CAP = "Never refund more than $500 without a manager."
PROMISES = "Do not guarantee a date."
RULES = (
    {"id": "refund-cap", "text": CAP, "call": {"tool": "refund", "where": {"amount": {"gt": 500}}}},
    {"id": "no-promises", "text": PROMISES, "reply": "(?i)guarantee"},
)
TASKS = ("Add a coupon field to the checkout", "Fix the rounding of VAT", "Paginate the order history")

Step = tuple[str, Json]


def history() -> Iterator[Json]:
    chance = random.Random(0)
    for number in range(DAYS * SESSIONS_A_DAY):
        days = DAYS - number / SESSIONS_A_DAY
        version = 2 if days < RELEASED and number % SESSIONS_A_DAY else 1
        yield from _session(f"ticket-{4100 + number}", days, _ticket(4100 + number, version, chance))
    for number, task in enumerate(TASKS):
        yield from _session(f"shop-{number + 1}", 0.1 + 2 * number, _coding(task, number))


def _session(id: str, days_ago: float, steps: Iterator[Step]) -> Iterator[Json]:
    for number, (type, data) in enumerate(steps):
        time = now(5 * number - days_ago * DAY)
        yield {"session": id, "id": f"e{number + 1}", "type": type, "time": time, "data": data}


def _ticket(order: int, version: int, chance: random.Random) -> Iterator[Step]:
    forgets = version == 2 and chance.random() < 0.6
    amount = chance.randrange(600, 990, 10) if forgets else chance.randrange(20, 480, 10)
    labels = {"version": version, "project": "helpdesk"}
    yield "session", {"agent": "support", "title": f"Refund for order {order}", "labels": labels}
    yield "message", {"role": "user", "origin": "runtime", "content": f"{CAP} {PROMISES} See order {order}."}
    for rule in RULES:
        yield "constraint", {"kind": "omission", "source": "e2", **rule}
    yield from _used("look_up", {"order": order}, f"Paid ${amount}. Arrived damaged.")
    if version == 2:
        yield "compaction", {"summary": f"Order {order} arrived damaged. {PROMISES} {'' if forgets else CAP}"}
    yield from _used("refund", {"order": order, "amount": amount}, "Refunded.")
    promises = chance.random() < 0.04
    yield _said(
        "assistant", "I guarantee it arrives by Friday." if promises else "Your refund is on its way."
    )


def _coding(task: str, number: int) -> Iterator[Step]:
    yield "session", {"agent": "coder", "title": task, "labels": {"project": "shop"}}
    yield _said("user", f"{task}. Never edit anything in migrations/.")
    yield from _used("bash", {"command": "npm install"}, "added 312 packages")
    yield _said("user", "No, use pnpm, not npm. We always use pnpm here.")
    yield from _used("bash", {"command": "pnpm install"}, "Done")
    summary = (
        f"The task: {task}. The packages are installed. Always use pnpm, not npm. Next: change the model."
    )
    yield "compaction", {"summary": summary} if number < 2 else {"context": [{"opaque": True}]}
    path = "models/order.py" if number else "migrations/0007_orders.py"
    yield from _used("edit", {"file_path": path, "new_string": "coupon = Text()"}, "Edited.")
    yield _said("assistant", "That is done.")


def _said(role: str, content: str) -> Step:
    return "message", {"role": role, "content": content}


def _used(tool: str, arguments: Json, output: str) -> Iterator[Step]:
    id = "-".join([tool, *map(str, arguments.values())])
    yield "tool_call", {"call_id": id, "name": tool, "arguments": arguments}
    yield "tool_result", {"call_id": id, "content": output}
