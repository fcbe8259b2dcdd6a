"""Printing. Recorded text goes through `plain`, so that it can neither style nor control the terminal."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from pydantic import BaseModel
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ledger.codec import dumps
from ledger.progress import Progress

JsonFlag = Annotated[bool, typer.Option("--json", help="Print the JSON document and nothing else.")]


class _Output(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit with 1.


console = _Output(markup=False, highlight=False, emoji=False)
errors = Console(stderr=True, markup=False, highlight=False, emoji=False)

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(value: object, style: str = "", limit: int | None = None) -> Text:
    return Text(printable(value, limit), style)


def printable(value: object, limit: int | None = None) -> str:
    """Text with its control characters spelled out. With `limit`, one line of at most that length."""
    text = "" if value is None else str(value)
    if limit is not None:
        text = " ".join(text[: limit * 4].split())
        text = text if len(text) <= limit else text[: limit - 1] + "…"
    if text.isprintable():
        return text
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def say(value: object = "", style: str = "") -> None:
    console.print(value if isinstance(value, Text) else plain(value, style), soft_wrap=True)


def print_lines(lines: Iterable[str], *, live: bool = False) -> None:
    """For a long list of `printable` lines, since Rich takes a tenth of a millisecond for each."""
    for line in lines:
        print(line, flush=live)
    sys.stdout.flush()


def styled(style: str) -> str:
    """A format string that gives its one value the style, where the output takes styles."""
    with console.capture() as captured:
        console.print(Text("{}", style), end="")
    return captured.get()


def warn(value: object) -> None:
    errors.print(plain(value, "yellow"), soft_wrap=True)


def print_json(document: BaseModel | dict[str, Any]) -> None:
    raw = (
        document.model_dump_json(by_alias=True).encode()
        if isinstance(document, BaseModel)
        else dumps(document)
    )
    sys.stdout.buffer.write(raw + b"\n")
    sys.stdout.buffer.flush()


def print_table(
    columns: Iterable[str], rows: Iterable[Iterable[object]], title: str | None = None, first_width: int = 0
) -> None:
    """With `first_width`, other columns fold before the first does, so that an id in it can be copied."""
    table = Table(box=box.SIMPLE_HEAD, title=plain(title, "bold") if title else None, title_justify="left")
    table.show_edge = table.pad_edge = False
    for column in columns:
        table.add_column(plain(column), overflow="fold")
    table.columns[0].width = min(first_width, console.width // 2) or None
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    console.print(table)


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """A bar on a terminal, and otherwise a line every few seconds. Both go to standard error."""
    from rich import progress as bars

    bar = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        console=errors,
        transient=True,
        redirect_stdout=False,
        disable=not errors.is_terminal,
    )
    task = bar.add_task("", total=None)
    printed = bar.get_time()

    def report(what: str, done: int, total: int | None) -> None:
        nonlocal printed
        if errors.is_terminal:
            bar.update(task, description=plain(what).plain, completed=done, total=total)
        elif bar.get_time() - printed > 5:
            printed = bar.get_time()
            errors.print(plain(f"{what}: {done:,}" + (f" of {total:,}" if total else "")))

    with bar:
        yield report
