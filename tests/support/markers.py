"""Tell from a test's fixtures and code whether it starts other programs, so that nobody has to mark it."""

import inspect
from functools import cache

STARTING = frozenset({"need", "need_shared", "subprocess", "multiprocessing", "fork"})
"""Names by which code finds or starts a program, or reads the large public files."""


def needs_services(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    fixtures = [each.func for defined in item._fixtureinfo.name2fixturedefs.values() for each in defined]
    return parameters.get("db_url") == "postgresql" or any(map(_starts, [item.function, *fixtures]))


@cache
def _starts(function):
    pending, seen = [function], set()
    while pending:
        thing = inspect.unwrap(pending.pop())
        if thing in seen or not str(getattr(thing, "__module__", "")).startswith(("tests", "benchmarks")):
            continue
        seen.add(thing)
        if inspect.isclass(thing):
            pending += filter(inspect.isfunction, vars(thing).values())
            continue
        names = set(_names(thing.__code__))
        if names & STARTING:
            return True
        used = (thing.__globals__.get(name) for name in names)
        pending += (each for each in used if inspect.isfunction(each) or inspect.isclass(each))
    return False


def _names(code):
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names(inner)
