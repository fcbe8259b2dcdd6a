"""Print docs/python-reference.md, from the signatures and docstrings of the `turnledger` package."""

import inspect
from collections.abc import Iterator
from typing import Any

import turnledger
from probes.catalog import COMMANDS

INTRODUCTION = """# Python reference

`make docs` generates this page. `help()` gives each docstring in full. See also [Python](python.md).
"""
ANALYSES = {name.replace(" ", "_") for name in COMMANDS}


def reference() -> Iterator[str]:
    yield INTRODUCTION
    for name in turnledger.__all__:
        public = getattr(turnledger, name)
        yield f"## `{name}{_signature(public)}`\n"
        members = {key: member for key, member in vars(public).items() if not key.startswith("_")}
        analyses = [key for key in members if public is turnledger.Ledger and key in ANALYSES]
        for key, member in members.items():
            if key not in analyses:
                yield f"- `{key}{_signature(member)}` {_summary(member)}".rstrip()
        if analyses:
            yield f"- `{'`, `'.join(analyses)}`: each takes its [command's](commands.md) options as keywords."
        yield ""


def _signature(member: Any) -> str:
    """Names only: the annotations would take more room than the descriptions."""
    if isinstance(member, property):
        return ""
    parameters = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else _Default())
        for each in inspect.signature(member).parameters.values()
        if each.name != "self"
    ]
    return str(inspect.Signature(parameters))


class _Default:
    def __repr__(self) -> str:
        return "…"


def _summary(member: Any) -> str:
    return " ".join((inspect.getdoc(member) or "").partition("\n\n")[0].split())


if __name__ == "__main__":
    print("\n".join(reference()), end="")
