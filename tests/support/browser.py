"""Real Chromium, watched for console errors and for requests that leave the page's own server."""

import os
from contextlib import contextmanager
from itertools import count

from playwright.sync_api import expect, sync_playwright

from tests.support.services import need

PATIENCE_MS = 120_000
# These spend a third of the time on processes and pages that no test sees.
UNUSED = "BackForwardCache,InitialWebUI,RenderDocument,SpareRendererForSitePerProcess,WebUIOmniboxPopup"
FLAGS = ["--no-sandbox", "--disable-gpu", f"--disable-features={UNUSED},WebUIOmniboxAimPopup,PaintHolding"]

_shots = count(1)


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
        page.on("dialog", lambda dialog: _answer(dialog, complaints))
        page.on("request", lambda sent: sent.url.startswith((home, "data:")) or complaints.append(sent.url))
        yield page
        assert complaints == []


def _answer(dialog, complaints):
    if dialog.type == "beforeunload":  # A test can end before the answer to its last save is back.
        dialog.accept()
    else:
        complaints.append(dialog.message)
        dialog.dismiss()


LOOKS = {"desktop-light": (1280, "light"), "phone-dark": (360, "dark")}
if os.environ.get("ALL_LOOKS"):
    LOOKS |= {"desktop-dark": (1280, "dark"), "phone-light": (360, "light")}


def take_look(page, name):
    width, theme = LOOKS[name]
    page.set_viewport_size({"width": width, "height": 720})
    page.emulate_media(color_scheme=theme)


def fits(page):
    """Whether the page is no wider than its window."""
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def looks(page):
    """Take each look in turn, on a page that stays open. It must fit in each."""
    for name in LOOKS:
        take_look(page, name)
        yield name
        assert fits(page), f"{page.url} is too wide for {name}"
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{_test_name()}-{next(_shots)}-{name}.png")


def _test_name():
    return os.environ["PYTEST_CURRENT_TEST"].split("::")[-1].split()[0].partition("[")[0]


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def log_in(page, token):
    page.get_by_label("Token").fill(token)
    with page.expect_navigation():
        press(page, "Log in")


def drawn_seqs(page):
    """The events on a timeline, from the top."""
    ids = page.locator("#entries [id^=e]").evaluate_all("events => events.map(event => event.id)")
    return [int(id[1:]) for id in ids]
