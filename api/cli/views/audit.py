"""An audit in the terminal: its findings, the worst first. The verdict says what was clean or not read."""

from rich.padding import Padding
from rich.text import Text

from api.cli.output import console, plain, print_table, say, warn
from api.cli.views.usage import show_usage
from probes.audit import Audit, AuditFinding, AuditItem, CompactionAudit
from probes.audit.document import AuditGroup
from probes.language.sentences import MAX_QUOTE

STYLES = {"lost": "red", "invented": "magenta", "weakened": "yellow", "kept": "green"}
LABEL_WIDTH = 19
QUOTE_WIDTH = 200


def show(audit: Audit, all_items: bool = False, since: str | None = None) -> None:
    for warning in audit.warnings:
        warn(warning)
    if since and not audit.compactions:
        say("Nothing to audit in that time. Try an earlier --since, or name a transcript or its folder.")
    clean = [each for each in audit.compactions if not each.findings]
    for place, compaction in enumerate([*audit.troubled, *(clean if all_items else ())]):
        if place:
            say()
        _show_compaction(compaction, all_items)
    if audit.groups:
        say()
        columns = ["group", "sessions", "compactions with findings (95% interval)", "findings", "example"]
        print_table(columns, map(_group_row, audit.groups))
    if audit.model:
        show_usage(audit)


def _group_row(group: AuditGroup) -> list[object]:
    interval = " ({:.0%} to {:.0%})".format(*group.interval) if group.interval else ""
    return [
        group.name,
        group.sessions,
        f"{group.troubled:,} of {group.compactions:,}{interval}",
        ", ".join(f"{count:,} {kind}" for kind, count in group.findings.items()),
        *(f"{each.session} #{each.seq}" for each in group.examples[:1]),
    ]


def _show_compaction(compaction: CompactionAudit, all_items: bool) -> None:
    when = compaction.time and compaction.time[:16].replace("T", " ")
    where = f"{compaction.session}, compaction at event {compaction.seq}"
    if heading := " · ".join(filter(None, [compaction.project, compaction.title, when])):
        say(plain(heading, "bold", limit=QUOTE_WIDTH))
    say(where, "dim" if heading else "bold")
    for finding in compaction.findings:
        _show_finding(finding)
    for item in compaction.items if all_items else ():
        if item.kind not in ("attribution", "summary"):  # Those are findings.
            _show_item(item)
    for cause in compaction.untested if all_items else ():
        say(f"  {cause}", "yellow")


def _show_finding(finding: AuditFinding) -> None:
    say(
        Text.assemble(
            "  ",
            (finding.label, "bold red" if finding.effect else "bold yellow"),
            ": ",
            plain(finding.reason),
        )
    )
    for where, _, quote in finding.trail:
        _indented(Text.assemble((f"{where}: ", "dim"), plain(f"“{quote}”", limit=QUOTE_WIDTH)))
    if finding.blame == "ignored":
        _indented(plain("The model could still read what it needed, so the summary is not to blame.", "dim"))
    _indented(plain(f"To do: {finding.advice}", "cyan"))


def _show_item(item: AuditItem) -> None:
    where = f"{'declared ' if item.declared else ''}{item.kind.replace('_', ' ')}, event {item.seq}"
    say(Text.assemble("  ", (item.label.ljust(LABEL_WIDTH), STYLES.get(item.status, "blue")), (where, "dim")))
    _indented(
        Text.assemble(
            plain(f"“{item.quote}”", limit=MAX_QUOTE + 2),
            " ",
            plain(item.about and f"({item.about})", limit=QUOTE_WIDTH),
        )
    )
    if item.status != "kept" and item.reason:
        _indented(plain(item.reason, "dim"))
    if item.evidence and item.quote not in item.evidence:
        _indented(plain(f"Now: {item.evidence}", "dim", limit=QUOTE_WIDTH))


def _indented(line: Text) -> None:
    console.print(Padding(line, (0, 0, 0, 4), expand=False))
