"""The options of commands that stand a model at a branch point."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ledger.errors import BadInput

At = Annotated[
    int | None, typer.Option(help="The branch point. Default: the first choice after the latest compaction.")
]
ToolsFile = Annotated[
    Path | None, typer.Option("--tools", help="A JSON or YAML file of tool schemas.", show_default=False)
]
SystemFile = Annotated[
    Path | None, typer.Option("--system", help="A file with the system prompt.", show_default=False)
]
KeyArgumentsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--key-arguments", metavar="TOOL=A,B", help="The arguments of a tool that matter. Repeatable."
    ),
]
Samples = Annotated[int | None, typer.Option(help="Samples for each arm. Default: until there is a verdict.")]
SampleBudget = Annotated[
    int | None, typer.Option(help="Samples before giving up. Default: 31 a point, and at least 120.")
]
JudgeFlag = Annotated[
    bool, typer.Option("--judge", help="Let the model settle whether wordings mean the same.")
]
Alpha = Annotated[float | None, typer.Option(help="The chance of a wrong verdict. Default: 0.05.")]
Margin = Annotated[
    float | None, typer.Option(help="The loss of retention that a pass rules out. Default: 0.15.")
]


def point_options(
    rules: Path | None, tools: Path | None, system: Path | None, key_arguments: list[str] | None
) -> dict[str, Any]:
    """The fields of `PointOptions` that were given, with their files read."""
    from ledger.files import read_prompt, read_yaml
    from ledger.rules import load_rules

    fields: dict[str, Any] = {}
    if rules:
        fields["rules"] = load_rules(rules)
    if tools:
        schemas = read_yaml(tools)
        fields["tools"] = schemas.get("tools") if isinstance(schemas, dict) else schemas
        if not isinstance(fields["tools"], list):
            raise BadInput(f"{tools}: expected a list of tool schemas")
    if system:
        fields["system"] = read_prompt(system)
    for entry in key_arguments or ():
        tool, equals, names = entry.partition("=")
        if not equals or not tool.strip():
            raise BadInput(f"--key-arguments {entry[:80]!r}: write it like send_email=to,subject")
        fields.setdefault("key_arguments", {})[tool.strip()] = names.replace(",", " ").split()
    return fields
