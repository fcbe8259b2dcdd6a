"""A result as one HTML file that needs no server, no script and no network."""

import re
from base64 import b64encode
from hashlib import sha256

from markupsafe import Markup
from pydantic import BaseModel

from api.web.templating import STATIC, render, stylesheet
from ledger.clock import now


def html_report(kind: str, document: BaseModel, ran: str | None = None) -> str:
    """`ran` is when the run began. Default: now."""
    styles = re.sub(r'url\("(fonts/[\w.-]+)"\)', _embedded, stylesheet())
    digest = b64encode(sha256(styles.encode()).digest()).decode()
    return render(
        "report.html",
        standalone=True,
        kind=kind,
        document=document,
        styles=Markup(styles),
        digest=digest,
        written=ran or now(),
    )


def _embedded(font: re.Match[str]) -> str:
    return f'url("data:font/woff2;base64,{b64encode((STATIC / font[1]).read_bytes()).decode()}")'
