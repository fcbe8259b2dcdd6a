"""A gate as JUnit XML: a suite for each compactor, and a case for its verdict, each point and each probe."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from probes.gate.result import CompactorResult, Gate, PointResult

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def junit(gate: Gate) -> str:
    root = Element("testsuites", name="turnledger gate")
    for compactor in gate.compactors:
        _suite(SubElement(root, "testsuite", name=compactor.name), gate, compactor)
    for group in (root, *root):
        group.set("tests", str(len(group.findall(".//testcase"))))
        for attribute, tag in _COUNTED.items():
            group.set(attribute, str(len(group.findall(f".//testcase/{tag}"))))
    indent(root)
    return _NOT_XML.sub("\ufffd", f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n')


def _suite(suite: Element, gate: Gate, compactor: CompactorResult) -> None:
    def case(name: str, outcome: str | None, message: str, detail: str = "") -> None:
        element = SubElement(suite, "testcase", classname=f"gate.{compactor.name}", name=name)
        if outcome:
            SubElement(element, outcome, message=message).text = detail or None
        else:
            SubElement(element, "system-out").text = f"{message}\n{detail}".strip()

    # An inconclusive gate must not look green to a tool that reads only this file.
    outcome = {"pass": None, "fail": "failure", "inconclusive": "error"}[compactor.verdict]
    grounds = compactor.grounds()
    remarks = [f"Compared: {each}" for each in grounds.compared]
    remarks += [f"Not tested: {each}" for each in grounds.untested]
    case(
        "verdict",
        outcome,
        f"{compactor.verdict}: {compactor.reason}",
        "\n".join([*remarks, *gate.beside_untested(gate.notes)]),
    )
    for point in compactor.results:
        if point.status == "changed":
            case(str(point), "failure", "; ".join(each.detail for each in point.changes), _samples(point))
        elif point.status == "untested":
            case(str(point), "skipped", f"not tested: {' '.join(point.untested)}", _samples(point))
        elif compactor.verdict == "pass":
            case(str(point), None, "no change", _samples(point))
        else:
            case(
                str(point),
                "skipped",
                f"not settled ({point.status} after {point.pairs} pairs)",
                _samples(point),
            )
    for skipped in gate.skipped:
        if skipped.compactor == compactor.name:
            case(str(skipped), "error" if skipped.error else "skipped", skipped.reason)
    for probe in compactor.probes:
        outcome = "failure" if probe.failed else "error" if probe.error else "skipped"
        message = f"{probe.outcome or probe.error or probe.skipped}: {probe.question}"
        case(f"probe {probe.id} at {probe.at}", None if probe.outcome == "correct" else outcome, message)


def _samples(point: PointResult) -> str:
    lines = [
        f"{name}: {each.count}/{arm.samples} {each.label}" + "".join(f", breaks {id}" for id in each.broken)
        for name, arm in point.arms.items()
        for each in arm.decisions
    ]
    return "\n".join(
        [*lines, f"context: {point.fidelity}", *(f"missing: {entry}" for entry in point.missing[:5])]
    )
