"""What a program can rely on: routes, commands and Python names, each as a compact document."""

import dataclasses
import importlib
import inspect
import json
import re
from enum import EnumType
from functools import cached_property
from pathlib import Path
from typing import get_args, get_origin

import typer.main
from pydantic import BaseModel

PACKAGES = ("turnledger", "ledger", "replayer", "probes")


def routes(openapi):
    """A field is `type type… = default`. `[]` is a list of, `{}` a map of, and `!` marks a required one."""
    operations = {
        f"{method.upper()} {path}": _operation(operation)
        for path, methods in openapi["paths"].items()
        for method, operation in methods.items()
    }
    schemas = {name: _schema(schema) for name, schema in openapi["components"]["schemas"].items()}
    return {"routes": operations, "schemas": schemas}


def _operation(operation):
    def content(part):
        return " ".join(
            t for each in part.get("content", {}).values() for t in _types(each.get("schema", {}))
        )

    parameters = {
        each["name"] + "!" * each.get("required", False): _field(each["schema"])
        for each in operation.get("parameters", [])
    }
    answers = {code: content(each) for code, each in operation["responses"].items() if "XX" not in code}
    parts = {"parameters": parameters, "body": content(operation.get("requestBody", {})), "answers": answers}
    return {name: part for name, part in parts.items() if part}


def _schema(schema):
    if "properties" not in schema:
        return _field(schema)
    required = schema.get("required", ())
    return {name + "!" * (name in required): _field(field) for name, field in schema["properties"].items()}


def _field(schema):
    default = schema.get("default")
    return " ".join(dict.fromkeys(_types(schema))) + ("" if default is None else f" = {json.dumps(default)}")


def _types(schema):
    if "$ref" in schema:
        return [schema["$ref"].rpartition("/")[2]]
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return [each for choice in choices for each in _types(choice)]
    if "enum" in schema or "const" in schema:
        return [f":{value}".replace(" ", "_") for value in schema.get("enum", [schema.get("const")])]
    for prefix, key in (("[]", "items"), ("{}", "additionalProperties")):
        if isinstance(schema.get(key), dict):
            return [prefix + each for each in _types(schema[key])]
    return [schema.get("type", "any")]


def commands(app):
    """Each parameter is `type = default`, under its flags or, for an argument, its position."""
    return dict(_commands("turnledger", typer.main.get_command(app)))


def _commands(name, command):
    parameters, position = {}, 0
    for each in command.params:
        if each.param_type_name == "argument":
            flags = str(position := position + 1)
        else:
            flags = " ".join([*each.opts, *each.secondary_opts])
        annotation = each.type_descriptor.validation_annotation
        annotation = get_args(annotation)[0] if get_origin(annotation) is list else annotation
        kind = "flag" if getattr(each, "is_flag", False) else getattr(annotation, "__name__", "str").lower()
        if isinstance(annotation, EnumType):
            kind = " ".join(f":{choice.value}" for choice in annotation)
        several = " repeated" * (each.multiple or each.nargs < 0)
        unset = each.default in (None, [], ()) or each.default is False
        default = "" if unset else f" = {each.default}"
        parameters[flags + "!" * each.required] = kind + several + default
    yield name, parameters
    for child, subcommand in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {child}", subcommand)


def public_names(root):
    """Each `__all__`, and whatever the manual and the examples import or name."""
    ours, names = "|".join(PACKAGES), set()
    for file in (file for package in PACKAGES for file in Path(root, package).rglob("*.py")):
        if "__all__" in file.read_text():
            module = ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
            names.update(f"{module}:{name}" for name in importlib.import_module(module).__all__)
    for file in (root / "README.md", *root.glob("docs/*.md"), *root.glob("examples/*.py")):
        text = file.read_text()
        for module, imported in re.findall(rf"^from ((?:{ours})\b[\w.]*) import (.*)", text, re.MULTILINE):
            names.update(f"{module}:{name.strip()}" for name in imported.split(","))
        names.update(map(":".join, re.findall(rf"`((?:{ours})(?:\.\w+)+)\.(\w+)[`(]", text)))
    return sorted(names)


def python(names):
    """A function is its parameters. A class has its constructor's under `()`, and its public members."""
    found = {}
    for name in names:
        module, _, attribute = name.partition(":")
        try:
            found[name] = described(getattr(importlib.import_module(module), attribute))
        except (ImportError, AttributeError):
            continue  # The comparison reports it.
    return found


def described(thing):
    if inspect.isclass(thing):
        return _members(thing)
    return _parameters(thing) if inspect.isroutine(thing) else "value"


def _members(cls):
    members = {}
    for base in reversed(cls.__mro__):
        if base.__module__.partition(".")[0] not in PACKAGES:
            continue
        for name, member in vars(base).items():
            if name in ("__enter__", "__iter__", "__len__", "__call__") or not name.startswith(
                ("_", "model_")
            ):
                is_method = inspect.isroutine(member) and not isinstance(member, cached_property)
                members[name] = _parameters(getattr(cls, name)) if is_method else "value"
    if issubclass(cls, BaseModel):
        fields = cls.model_fields
        required = [name for name, field in fields.items() if field.is_required()]
        return {"()": ", ".join(["*", *required, "**"])} | dict.fromkeys(fields, "value") | members
    if issubclass(cls, dict):
        return dict.fromkeys(cls.__annotations__, "value")
    if dataclasses.is_dataclass(cls):
        members |= {field.name: "value" for field in dataclasses.fields(cls) if field.name[0] != "_"}
    return members if issubclass(cls, Exception) else {"()": _parameters(cls)} | members


def _parameters(function):
    written = []
    for each in inspect.signature(function).parameters.values():
        if each.name == "self" or each.name.startswith("_"):
            continue
        if each.kind is each.VAR_POSITIONAL:
            written.append("*args")
        elif each.kind is each.VAR_KEYWORD:
            written.append("**")
        else:
            if each.kind is each.KEYWORD_ONLY and not {"*", "*args"} & set(written):
                written.append("*")
            plain = isinstance(each.default, str | int | float | None) and "," not in repr(each.default)
            default = "" if each.default is each.empty else f"={each.default!r}" if plain else "=…"
            written.append(each.name + default)
    return ", ".join(written)
