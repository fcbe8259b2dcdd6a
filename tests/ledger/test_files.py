import re

import pytest

from ledger.errors import BadInput
from ledger.rules import load_rules
from probes.audit.meanings import load_meanings
from probes.reconstruction import load_probes
from replayer.compactors.loading import load_recipe


@pytest.mark.parametrize(
    ("load", "text"),
    [
        (load_rules, "rules: [{id: a, kind: approval, call: {tool: rm}, granted_by: y, reply: }]"),
        (load_meanings, "meanings: [{id: a, text: b, pattern: }]"),
        (load_probes, "probes: [{session: s, kind: decision, question: q, answer: a, sources: [1], id: }]"),
        (load_recipe, "keep_last: 3\nprompt:"),
    ],
)
def test_every_file_has_the_same_rule_for_keys(tmp_path, load, text):
    file = tmp_path / "file.yaml"
    file.write_text(text)
    clean = load(file)
    file.write_text(re.sub(r"\w+:", lambda key: key[0].title().replace("_", "-"), text), "utf-8-sig")
    assert load(file) == clean
    file.write_text(re.sub(r"(\w+):", lambda key: f"{key[1].upper()}: 1\n{key[0]}", text, count=1))
    with pytest.raises(BadInput, match=r"file\.yaml: a field is given twice"):
        load(file)
