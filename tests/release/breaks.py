"""Compare two surfaces. Each function yields what a program written against the old one would trip over."""

import re


def in_routes(old, new):
    for route, before in old["routes"].items():
        if (after := new["routes"].get(route)) is None:
            yield f"{route} is gone"
            continue
        for part in ("parameters", "body"):
            if part in before or part in after:
                fields = _flat(part, before.get(part, {}), old), _flat(part, after.get(part, {}), new)
                yield from (f"{route}: {each}" for each in _in_fields(*fields, sent=True))
        for status, answer in before["answers"].items():
            if status not in after["answers"]:
                yield f"{route}: status {status} is gone"
            elif answer:
                fields = _flat(status, answer, old), _flat(status, after["answers"][status], new)
                yield from (f"{route}: {each}" for each in _in_fields(*fields, sent=False))


def _flat(root, shape, surface):
    """Each field by its path, as (types, default, required). Schemas may be renamed, so their names go."""
    fields = {}

    def walk(path, shape, required, within):
        types, default, was_required = fields.get(path, (set(), "", required))
        if isinstance(shape, dict):
            fields[path] = types | {"object"}, default, required and was_required
            for name, field in shape.items():
                walk(f"{path}.{name.rstrip('!')}", field, name.endswith("!"), within)
            return
        names, _, given = shape.partition(" = ")
        fields[path] = types, given or default, required and was_required
        for each in names.split():
            if each[:2] in ("[]", "{}"):
                walk(path + each[:2], each[2:], False, within)
            elif each not in surface["schemas"]:
                fields[path][0].add(each)
            elif each not in within:
                walk(path, surface["schemas"][each], required, {*within, each})

    walk(root, shape, False, set())
    return fields


def _in_fields(old, new, sent):
    for path, (types, default, _) in old.items():
        if path not in new:
            if _parent(path) in new:
                yield f"{path} is gone"
            continue
        now, new_default, _ = new[path]
        lost = {each for each in types - now if not _is_covered(each, now)} - (set() if sent else {"null"})
        if lost:
            yield f"{path} is no longer {' or '.join(sorted(lost))}"
        if sent and default and new_default and default != new_default:
            yield f"{path} defaults to {new_default}, not {default}"
    for path, (_, _, required) in new.items():
        if sent and required and _parent(path) in old and not (path in old and old[path][2]):
            yield f"{path} is now required"


def _parent(path):
    return re.sub(r"(\[\]|\{\}|\.[^.\[{]*)$", "", path)


def _is_covered(kind, kinds):
    wider = {"string", "str", "literal"} if kind[0] == ":" else {"number"} if kind == "integer" else set()
    return bool({"any", *wider} & kinds)


def in_commands(old, new):
    for command, parameters in old.items():
        if command not in new:
            yield f"{command} is gone"
            continue
        before, after = _by_flag(parameters), _by_flag(new[command])
        for flag, (kinds, default, _) in before.items():
            if flag not in after:
                yield f"{command}: {flag} is gone"
                continue
            now, new_default, _ = after[flag]
            # The options' model may check a value and give its default, where the flag once did.
            lost = {each for each in kinds - now if each in ("flag", "repeated") or each[0] == ":"}
            if lost := {each for each in lost if not _is_covered(each, now)}:
                yield f"{command}: {flag} is no longer {' or '.join(sorted(lost))}"
            if "flag" in now - kinds:
                yield f"{command}: {flag} takes no value now"
            if default and new_default and default != new_default:
                yield f"{command}: {flag} defaults to {new_default}, not {default}"
        for flags in new[command]:
            was_required = any(before[flag][2] for flag in flags.rstrip("!").split() if flag in before)
            if flags.endswith("!") and not was_required:
                yield f"{command}: {flags.rstrip('!')} is now required"


def _by_flag(parameters):
    return {
        flag: (set(shape.partition(" = ")[0].split()), shape.partition(" = ")[2], flags.endswith("!"))
        for flags, shape in parameters.items()
        for flag in flags.rstrip("!").split()
    }


def in_python(old, new):
    for name, before in old.items():
        after = new.get(name)
        if after is None:
            yield f"{name} is gone"
        elif isinstance(before, dict) and isinstance(after, dict):
            yield from (f"{name}.{each}" for each in in_python(before, after))
        elif isinstance(after, dict) and before != "value":
            yield from (f"{name}: {each}" for each in _in_call(before, after.get("()", "")))
        elif isinstance(before, dict) or (before == "value") != (after == "value" or isinstance(after, dict)):
            yield f"{name} is another kind of thing"
        elif before != "value":
            yield from (f"{name}: {each}" for each in _in_call(before, after))


def _in_call(old, new):
    before, after = (
        dict(each.partition("=")[::2] for each in text.split(", ") if each) for text in (old, new)
    )
    positional = [re.split(r"\*", " ".join(names))[0].split() for names in (before, after)]
    if positional[1][: len(positional[0])] != positional[0]:
        yield f"its positional parameters are no longer {', '.join(positional[0])}"
    for name, default in before.items():
        if name not in after:
            if name != "*" and (name == "*args" or "**" not in after):
                yield f"{name} is gone"
        elif default and not after[name]:
            yield f"{name} is now required"
        elif default and after[name] != default and not {"None", "…"} & {default, after[name]}:
            yield f"{name} defaults to {after[name]}, not {default}"
    for name, default in after.items():
        if name not in before and not default and name[0] != "*":
            yield f"{name} is now required"
