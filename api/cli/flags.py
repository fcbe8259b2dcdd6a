"""A command's flags, from the fields of its options."""

import functools
import inspect
from collections.abc import Callable
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, get_args

import typer
from pydantic.fields import FieldInfo

from ledger.wiring import Wiring
from probes.options import Options, flag_of


def parameters_of(options: type[Options]) -> list[Parameter]:
    """Each is None unless it is given, so that the options' own defaults and a suite file hold."""
    fields = sorted(options.model_fields.items(), key=lambda item: item[0] in Options.model_fields)
    return [_parameter(name, field) for name, field in fields if flag_of(field).name != ""]


def with_parameters(command: Callable[..., None], parameters: list[Parameter]) -> Callable[..., None]:
    keywords = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in parameters]
    command.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in keywords}
    return command


def calls_model(command: Callable[..., None]) -> Callable[..., None]:
    """Under `@app.command()`: spell the command's first parameter, its `Options`, out as flags."""

    @functools.wraps(command)
    def run(**given: Any) -> None:
        command(
            Options.from_caller({name: given.pop(name) for name in Options.model_fields}, Wiring()), **given
        )

    _, *own = inspect.signature(command).parameters.values()
    return with_parameters(run, [*own, *parameters_of(Options)])


def _parameter(name: str, field: FieldInfo) -> Parameter:
    flag, text = flag_of(field), field.description or ""
    typed = flag.name or name
    if flag.positional:
        info = typer.Argument(help=text, metavar=flag.metavar, show_default=False)
    else:
        text += " Repeatable." if flag.repeats else _default(field)
        panel = "Model" if name in Options.model_fields else None
        spelled = "--" + typed.replace("_", "-")
        info = typer.Option(
            spelled, help=text, metavar=flag.metavar, rich_help_panel=panel, show_default=False
        )
    plain = [each for each in get_args(field.annotation) or [field.annotation] if each is not type(None)]
    is_value = plain in ([bool], [int], [float], [Path]) and field.annotation != list[int]
    kind: Any = list[str] if flag.repeats else plain[0] if is_value else str
    if field.is_required():
        return Parameter(typed, Parameter.KEYWORD_ONLY, annotation=Annotated[kind, info])
    return Parameter(typed, Parameter.KEYWORD_ONLY, annotation=Annotated[kind | None, info], default=None)


def _default(field: FieldInfo) -> str:
    if field.is_required() or not field.default:
        return ""
    values = field.default if isinstance(field.default, list) else [field.default]
    return f" Default: {','.join(map(str, values))}."
