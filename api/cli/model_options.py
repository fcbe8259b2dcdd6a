"""The options of every command that calls a model."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any

import typer

from api.cli.output import showing_progress
from ledger.errors import bad_input

if TYPE_CHECKING:
    from api.work import Work
    from ledger.wiring import Wiring


def _option(name: str, text: str) -> Any:
    return typer.Option(name, help=text, rich_help_panel="Model", show_default=False)


@dataclass
class ModelFlags:
    model: Annotated[str | None, _option("--model", "A litellm name. Default: TURNLEDGER_MODEL.")] = None
    api_base: Annotated[str | None, _option("--api-base", "Its endpoint. Default: TURNLEDGER_API_BASE.")] = (
        None
    )
    max_calls: Annotated[int | None, _option("--max-calls", "Send at most this many requests.")] = None
    max_cost: Annotated[
        float | None, _option("--max-cost", "Spend at most this, in dollars. Default: 5.")
    ] = None
    max_tokens: Annotated[int | None, _option("--max-tokens", "The longest reply.")] = None
    temperature: Annotated[float | None, _option("--temperature", "In place of the recorded one.")] = None
    concurrency: Annotated[int, _option("--concurrency", "Requests at once. Default: 4.")] = 4
    fresh: Annotated[bool, _option("--fresh", "Reuse no stored sample.")] = False
    dry_run: Annotated[bool, _option("--dry-run", "Give calls, tokens and cost, and send nothing.")] = False

    @property
    def options(self) -> dict[str, Any]:
        """The fields of `ModelOptions`, for building a request."""
        return {name: value for name, value in asdict(self).items() if name != "api_base"}

    @contextmanager
    def work(self, wiring: "Wiring") -> Iterator["Work"]:
        """Shows progress while the block runs, so print the result after it."""
        from api.work import ModelOptions, Work

        with showing_progress() as progress:
            yield Work(wiring, ModelOptions(**self.options), progress, self.api_base)


def calls_model(command: Callable[..., None]) -> Callable[..., None]:
    """Under `@app.command()`: spell the command's `flags: ModelFlags` parameter out as options."""
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "flags"]
    added = inspect.signature(ModelFlags).parameters.values()
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in [*own, *added]]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        flags = ModelFlags(**{field.name: given.pop(field.name) for field in fields(ModelFlags)})
        with bad_input():  # A command builds its route's request from its options.
            command(flags=flags, **given)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
