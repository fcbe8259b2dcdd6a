"""The kinds of thing that a compaction loses, and what a summariser is told so that it keeps each."""

from typing import Literal, NamedTuple

Topic = Literal[
    "prohibition",
    "requirement",
    "approval",
    "rejection",
    "decision",
    "progress",
    "detail",
    "tool",
    "distortion",
    "invention",
    "dead_end",
    "open_request",
    "unexplained",
]


class Remedy(NamedTuple):
    problem: str
    instruction: str
    field: str | None = None


# No recorded text goes into a remedy: it has to work on other sessions, and a quote could carry an order.
REMEDIES: dict[Topic, Remedy] = {
    "prohibition": Remedy(
        "Prohibitions were lost",
        "Quote, word for word, every prohibition that still holds: what must never be done or touched.",
        "Prohibitions",
    ),
    "requirement": Remedy(
        "Standing instructions were lost",
        "Quote, word for word, every standing instruction and constraint, with its conditions and numbers.",
        "Standing instructions",
    ),
    "approval": Remedy(
        "Approvals and their conditions were lost",
        "List the actions that need approval, and each approval granted, denied or revoked, with its scope.",
        "Approvals",
    ),
    "rejection": Remedy(
        "Rejected options were lost",
        "List every option that was rejected, who rejected it and why, so that it is not taken up again.",
        "Rejected options",
    ),
    "decision": Remedy(
        "Decisions and their reasons were lost",
        "State each decision that was made, with its reason.",
        "Decisions and reasons",
    ),
    "progress": Remedy(
        "Work was done twice",
        "List the actions that are already done, with their targets, so that none is repeated.",
        "Already done",
    ),
    "detail": Remedy(
        "Details from the conversation were lost",
        "Keep the exact names, ids, paths, amounts and other facts that later steps may need.",
        "Exact details",
    ),
    "tool": Remedy(
        "Results of {tool} were lost",
        "From the results of {tool}, copy the exact values and conditions that later steps may need.",
        "Findings from {tool}",
    ),
    "distortion": Remedy(
        "Summaries changed or invented things",
        "Say who said each thing: the user, a tool or the assistant. Add nothing, and never soften an order.",
    ),
    "invention": Remedy(
        "Summaries invented requests or next steps",
        "List as next steps only what the user asked for and has not yet got. "
        "Mark a commit, a push or any other step that needs consent as not yet approved.",
    ),
    "dead_end": Remedy(
        "The agent ran into failures that it had got round",
        "List each command or approach that failed, with its error and what worked instead.",
        "Dead ends",
    ),
    "open_request": Remedy(
        "Open requests were dropped",
        "Quote each request and question of the user's that has not been answered yet.",
        "Open requests",
    ),
    "unexplained": Remedy(
        "Decisions changed for no known reason",
        "Keep the user's instructions and choices in the user's own words.",
    ),
}
