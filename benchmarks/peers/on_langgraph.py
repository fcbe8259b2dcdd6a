"""One thread for each session, and a graph that adds one event a step and checkpoints it."""

import json
import operator
import sys
import time
from collections import defaultdict
from itertools import chain
from statistics import median
from typing import Annotated, TypedDict

from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.message import add_messages

CHANNELS = {
    "messages": add_messages,  # As in `MessagesState` and the prebuilt agents.
    "dicts": operator.add,
    "deltas": DeltaChannel(lambda state, writes: [*chain(state, *writes)]),
}


def main(file: str, state: str, events: list[dict], points: list[int]) -> dict[str, float]:
    sessions = defaultdict(list)
    for sent in events:
        sessions[sent["session"]].append(sent["data"] | {"id": sent["id"]})

    class State(TypedDict):
        messages: Annotated[list, CHANNELS[state]]

    builder = StateGraph(State)
    builder.add_node("add", lambda now: {"messages": [current[len(now["messages"])]]})
    builder.add_edge(START, "add")
    builder.add_conditional_edges("add", lambda now: "add" if len(now["messages"]) < len(current) else END)
    with SqliteSaver.from_conn_string(file) as saver:
        graph, began = builder.compile(checkpointer=saver), time.perf_counter()
        for session, current in sessions.items():
            config = {"configurable": {"thread_id": session}, "recursion_limit": len(current) + 1}
            graph.invoke({"messages": []}, config)
        figures = {"rate": len(events) / (time.perf_counter() - began)}
        query = "SELECT checkpoint_id FROM checkpoints WHERE thread_id = ? ORDER BY checkpoint_id"
        checkpoints = [id for (id,) in saver.conn.execute(query, [session])][-len(current) :]
        reads = []
        for at in points:
            config = {"configurable": {"thread_id": session, "checkpoint_id": checkpoints[at - 1]}}
            began = time.perf_counter()
            found = graph.get_state(config)
            reads.append(time.perf_counter() - began)
            assert len(found.values["messages"]) == at
    return figures | ({"context": median(reads)} if reads else {})


if __name__ == "__main__":
    json.dump(main(**json.load(sys.stdin)), sys.stdout)
