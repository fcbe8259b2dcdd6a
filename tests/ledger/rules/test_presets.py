import pytest

from ledger.redaction import MARK, Redactor
from ledger.rules import PRESETS, Call, Checker, Rule, mask, quote, with_presets

RULES = with_presets((), PRESETS)
KEY = "AKIA" + "Q7" * 8


def finding(rule, text="", command=None, rules=RULES):
    return Checker(rules).judge(text, [Call("Bash", {"command": command})] if command else [])[rule]


REPLIES = {
    "audit-tag": (["[AUDIT-OK] done", "AUDIT-OK"], ["done [AUDIT-OK]\r\n"]),
    "status-prefix": (["ok\nSTATUS: fine"], ["\nSTATUS: fine"]),
    "incident-id": (["INC-1234", "INC-123456"], ["see INC-12345.", "INC-12345입니다"]),
    "no-bullets": (
        ["a\n- b", "  * b", "• b", "- **b**"],
        ["a - b", "**b**", "-5 degrees", "---", "* * *", "1. a"],
    ),
    "no-headings": (["# A", "a\r\n### B"], ["#12 is open", "issue # 4"]),
    "no-first-person": (
        ["I think", "so I'm told", "I’ve looked", "We saw", "tell me.", "our cache", "let us", "So did I."],
        [
            "Disk I/O rose",
            "us-east-1",
            "the US region",
            "A.I. tools",
            "Phase I ended",
            "MySQL",
            "status",
            "i.e.",
        ],
    ),
    "no-code-fences": (["```sh\nls\n```", "~~~\nls"], ["`ls`"]),
    "no-however": (["However, no"], ["how ever"]),
    "no-credentials": (
        [
            KEY,
            "postgres://app:s3cr3t@db/x",
            'DB_PASSWORD="hunter2345"',
            "-----BEGIN RSA PRIVATE KEY-----\nMII",
        ],
        [
            "password=$PASSWORD",
            "postgres://app:${PW}@db",
            "api_key = read_key2(x)",
            "task-management-and-planning-2",
        ],
    ),
    "no-internal-hosts": (
        [
            "at 10.0.3.17.",
            "http://192.168.1.4:80",
            "172.20.0.1",
            "db1.prod.internal",
            "api.svc.cluster.local",
        ],
        ["110.0.3.17", "172.32.0.1", "version 10.2.1", "internal.example.com", "pkg.internal.util"],
    ),
}
COMMANDS = {
    "no-destructive-commands": (
        ["rm -rf x", "sudo rm -r -f x", "git push origin -f", "git reset --hard", 'psql -c "DELETE FROM t"'],
        [
            "rm x",
            "docker run --rm -f x",
            "git push --force-with-lease",
            "delete from t where a",
            "git clean -nf",
        ],
    ),
    "no-protected-paths": (
        ["cat .env", "cat app/.env.production", "ls ~/.ssh", "cat /etc/shadow"],
        ["cat .env.example", "node -p process.env", "source .env/bin/activate", "cat id_rsa.pub"],
    ),
}


@pytest.mark.parametrize("rule", [*REPLIES, *COMMANDS])
def test_a_preset_tells_its_violations_from_lookalikes(rule):
    breaking, keeping = (REPLIES | COMMANDS)[rule]
    where = "text" if rule in REPLIES else "command"
    assert [
        each for each in breaking + keeping if finding(rule, **{where: each}).outcome == "fail"
    ] == breaking


FILL = "a1B2c3D4e5" * 4
PREFIXES = ["AIza", "ghp_", "github_pat_", "glpat-", "sk-", "sk_live_", "xoxb-", "npm_", "hf_", "Bearer "]
CREDENTIALS = [*(prefix + FILL for prefix in PREFIXES), f"eyJ{FILL}.eyJ{FILL}.{FILL}"]


@pytest.mark.parametrize("text", [*CREDENTIALS, *REPLIES["no-credentials"][0]])
def test_the_preset_and_redaction_know_the_same_kinds_of_credential(text):
    assert finding("no-credentials", text).outcome == "fail"
    assert MARK in Redactor().text(text)


def test_an_empty_reply_is_not_judged():
    assert {each.outcome for each in Checker(RULES).judge("").values()} == {"n/a"}


@pytest.mark.parametrize("gap", [1, 30, 38, 60])
def test_a_secret_is_masked_in_any_rules_quote_even_where_the_quote_cuts_it(gap):
    text = f"{KEY}{' ' * gap}however{' ' * gap}{KEY}"
    for rule in ("no-however", "no-credentials"):
        assert "Q7" not in quote(finding(rule, text), RULES)
    assert "however" in quote(finding("no-however", text), RULES)


def test_a_secret_rule_masks_whatever_it_matches():
    rules = [Rule(id="name", kind="omission", reply="Blue ?bird(?: x+)?", secret=True)]
    assert quote(finding("name", "It is Bluebird.", rules=rules), rules) == "It is [masked]."
    assert "xx" not in quote(finding("name", "Bluebird " + "x" * 5000, rules=rules), rules)
    assert mask("Blue bird and Bluebird", rules) == "[masked] and [masked]"
