"""An audit in the terminal."""

from collections import Counter

from rich.padding import Padding
from rich.text import Text

from api.cli.output import console, plain, say, warn
from api.cli.views.usage import show_usage
from probes.audit import Audit, AuditItem, CompactionAudit

STYLES = {"lost": "red", "invented": "magenta", "weakened": "yellow", "opaque": "blue", "kept": "green"}
LABEL_WIDTH = 19


def show(audit: Audit) -> None:
    for warning in audit.warnings:
        warn(warning)
    for compaction in audit.compactions:
        _show_compaction(compaction)
    if not audit.compactions:
        say("No compaction found, so nothing was forgotten that way.")
        return
    counts = Counter(item.label for each in audit.compactions for item in each.items if item.lost_at is None)
    totals = (
        ", ".join(f"{count} {label}" for label, count in counts.most_common()) or "no standing instruction"
    )
    say(f"{len(audit.compactions)} compaction(s): {totals}.", "bold")
    if audit.model:
        show_usage(audit)
    else:
        say("This is triage by wording, so check each item. --model has a model judge them.", "dim")


def _show_compaction(compaction: CompactionAudit) -> None:
    when = f", {compaction.time[:16].replace('T', ' ')}" if compaction.time else ""
    say(f"{compaction.session}: compaction at event {compaction.seq}{when}", "bold")
    news = [item for item in compaction.items if item.lost_at is None or item.declared]
    for item in news:
        _show_item(item)
    if old := len(compaction.items) - len(news):
        say(f"  {old} that an earlier compaction lost are still gone.", "dim")
    if compaction.omitted:
        say(f"  {compaction.omitted} of lower rank are not shown; raise --limit to see them.", "dim")
    if not compaction.items:
        say("  No standing instruction was found before it.", "dim")
    say()


def _show_item(item: AuditItem) -> None:
    label = "broken summary" if item.kind == "summary" else item.label
    where = f"{'declared ' if item.declared else ''}{item.kind.replace('_', ' ')}, event {item.seq}"
    say(Text.assemble("  ", (label.ljust(LABEL_WIDTH), STYLES[item.status]), (where, "dim")))
    lines = [plain(f"“{item.quote}”", limit=402)]
    if item.status != "kept" and item.reason:
        lines.append(plain(item.reason, "dim"))
    if item.evidence and item.quote not in item.evidence and item.kind != "attribution":
        lines.append(plain(f"Now: {item.evidence}", "dim", limit=240))
    if item.error:
        lines.append(plain(f"Not judged: {item.error}", "yellow"))
    for line in lines:
        console.print(Padding(line, (0, 0, 0, 4), expand=False))
