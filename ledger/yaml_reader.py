"""YAML with the types of JSON, limits on its size, and errors that say how to mend the file."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any, ClassVar

import yaml

from ledger.errors import BadInput, TooLarge

MAX_NESTING = 50
MAX_VALUES = 200_000

_TAG = "tag:yaml.org,2002:"
_PLAIN_VALUES = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(?:0|[1-9][0-9]{0,30})",
    "float": r"-?[0-9]*\.[0-9]+(?:[eE][-+]?[0-9]{1,2})?",
    "merge": r"<<",
}


class _Loader(yaml.CSafeLoader):
    """Knows JSON's types only. In YAML 1.1, `granted_by: yes` is a boolean and `id: 010` is eight."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        None: [(_TAG + name, re.compile(f"(?:{form})\\Z")) for name, form in _PLAIN_VALUES.items()]
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        None, None, f"{key.value[:60]!r} is given twice", key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def parse_yaml(raw: bytes, path: str | Path) -> Any:
    """The value in the file, or None if it is empty."""
    try:
        _check_shape(raw)
        return yaml.load(raw, _Loader)
    except yaml.MarkedYAMLError as error:
        raise BadInput(f"{path}{_explain(error, raw)}") from None
    except yaml.reader.ReaderError as error:
        raise BadInput(f"{path}: {error.reason} at byte {error.position}; save it as UTF-8 text") from None
    except RecursionError:
        raise TooLarge(f"{path}: its aliases nest too deeply") from None


def _check_shape(raw: bytes) -> None:
    """Apply the limits before anything is built: a few aliases can stand for billions of values."""
    values = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(raw, _Loader):
        problem = None
        if isinstance(event, yaml.AliasEvent):
            values += sizes.get(event.anchor, 1)
            if any(anchor == event.anchor for anchor, _ in opened):
                problem = "an alias stands for a value that holds it"
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // 100
            values += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        if getattr(event, "tag", None):
            problem = "a value starts with `!`; put it in single quotes"
        elif len(opened) > MAX_NESTING:
            problem = f"nested more than {MAX_NESTING} deep"
        elif values > MAX_VALUES:
            problem = f"more than {MAX_VALUES:,} values, counting each use of an alias"
        if problem:
            raise yaml.MarkedYAMLError(None, None, problem, event.start_mark)  # type: ignore[arg-type]


def _explain(error: yaml.MarkedYAMLError, raw: bytes) -> str:
    line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
    problem = " ".join(filter(None, (error.problem, error.context)))
    if "escape" in problem:
        problem += "; write patterns in single quotes"
    elif raw.startswith(b"```"):
        problem += "; remove the ``` lines around it"
    elif ":\xa0".encode() in raw:
        problem += "; a colon is followed by a no-break space, so type that space again"
    elif "cannot start any token" in problem:
        problem += "; indent with spaces, not tabs, and put patterns in single quotes"
    return f"{line}: {problem}"
