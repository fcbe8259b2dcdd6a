"""Real Chromium, watched for console errors and for requests that leave the page's own server."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.services import need

PATIENCE_MS = 120_000
# These spend a third of the time on processes and pages that no test sees.
UNUSED = "BackForwardCache,InitialWebUI,RenderDocument,SpareRendererForSitePerProcess,WebUIOmniboxPopup"
FLAGS = ["--no-sandbox", "--disable-gpu", f"--disable-features={UNUSED},WebUIOmniboxAimPopup,PaintHolding"]


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=need("chromium"), args=FLAGS)


@contextmanager
def watched_page(browser, home, **options):
    """A page whose `complaints` must be empty at the end. A test removes those that it expects."""
    with browser.new_context(base_url=home, **options) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.complaints = complaints = []
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith((home, "data:")) or complaints.append(sent.url))
        yield page
        assert complaints == []
