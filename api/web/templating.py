"""The templates, and the one way that a value reaches a page: escaped, and of a bounded length."""

import inspect
from contextvars import ContextVar
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from api.http.callers import Caller
from api.tokens import Scope
from api.web import charts, filters, instructions, results, urls
from probes.result import counted

STATIC = Path(__file__).with_name("static")
STYLES = ("base.css", "components.css", "timeline.css", "results.css", "overview.css")
MAX_VALUE = 20_000

# Not a template variable, because an imported macro sees none of those.
_caller: ContextVar[Caller | None] = ContextVar("caller")


def render(template: str, *, standalone: bool = False, caller: Caller | None = None, **values: Any) -> str:
    """A `standalone` page has no server behind it, so it has no links or buttons that need one."""
    _caller.set(caller)
    return _environment(standalone).get_template(template).render(values, caller_of_page=caller)


def may(scope: str) -> bool:
    """For templates: whether the reader's token has this scope. Offer nothing that it would be refused."""
    caller = _caller.get()
    return caller is not None and Scope(scope) in caller.scopes


@cache
def stylesheet() -> str:
    return "\n".join((STATIC / name).read_text(encoding="utf-8") for name in STYLES)


@cache
def _environment(standalone: bool) -> Environment:
    environment = Environment(
        loader=PackageLoader("api.web"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        (name, function)
        for name, function in inspect.getmembers(filters, inspect.isfunction)
        if function.__module__ == filters.__name__
    )
    environment.filters["counted"] = counted
    environment.globals.update(
        may=may,
        urls=urls,
        charts=charts,
        results=results,
        statuses_around=instructions.statuses_around,
        marked=instructions.marked,
        standalone=standalone,
        release=_release(),
        zip=zip,
    )
    return environment


def _shown(value: Any) -> Any:
    """Any field of an event may be 64 MiB, which would freeze a browser."""
    if isinstance(value, Markup):
        return value
    return "" if value is None else filters.verbatim(filters.clip(value, MAX_VALUE))


def _release() -> str:
    """Changes with the static files, so that browsers may cache them for ever."""
    files = sorted(path for path in STATIC.iterdir() if path.is_file())
    return sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]
