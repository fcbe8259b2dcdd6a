"""A verdict, with what it rests on and what it leaves out. It ends the output of every analysis."""

from api.cli.output import plain, say
from probes.result import Result

STYLES = {"pass": "bold green", "fail": "bold red", "inconclusive": "bold yellow"}
MOST_LINES = 10


def show_verdict(result: Result) -> None:
    headline = result.headline
    say()
    say(
        plain(result.verdict.upper(), STYLES[result.verdict]).append_text(plain(headline and f": {headline}"))
    )
    untested = [each for each in result.untested if each not in headline]
    for label, sentences, style in (("Compared", result.compared, "dim"), ("Not tested", untested, "yellow")):
        for sentence in sentences[:MOST_LINES]:
            say(plain(f"{label}: {sentence}", style, limit=600))
        if sentences[MOST_LINES:]:
            say(f"{label}: {len(sentences) - MOST_LINES:,} more; --json lists them.", style)
