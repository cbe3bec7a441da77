"""Headless Chromium, for previews, the printable book and the site's tests."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import Browser, Page, Route, sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
LATEX_ERRORS = "mjx-merror, mjx-mtext[style*='red']"  # a syntax error, an unknown command
PATIENCE = 600_000  # milliseconds; the API reference and the printed book are very long pages
MISSING = "Chromium was not found: install it, or set CHROMIUM to the path of a Chrome or Edge."


def find_chromium() -> str | None:
    """The browser named by the CHROMIUM variable, or else one on the PATH."""
    names = [os.environ["CHROMIUM"]] if os.environ.get("CHROMIUM") else NAMES
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    """Start a headless browser."""
    if (path := find_chromium()) is None:
        raise FileNotFoundError(MISSING)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
        try:
            yield browser
        finally:
            browser.close()


def block_network(page: Page) -> list[str]:
    """Refuse every request that would leave this machine. The list fills with their addresses."""
    refused: list[str] = []

    def leaves(url: str) -> bool:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and parts.hostname != "127.0.0.1"

    def refuse(route: Route) -> None:
        refused.append(route.request.url)
        route.abort()

    page.route(leaves, refuse)
    return refused


def visit(page: Page, url: str) -> None:
    """Open a page of the site and wait until its mathematics is typeset."""
    page.goto(url, timeout=PATIENCE)
    page.evaluate(
        "async () => { await window.MathJax?.startup?.promise; await document.fonts.ready }"
    )


def open_folds(page: Page) -> None:
    """Unfold every proof, hint and solution. Code that the page hides stays hidden."""
    page.locator("article details:not(.hide)").evaluate_all(
        "all => all.forEach(d => d.open = true)"
    )
