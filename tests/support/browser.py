"""Chromium, for the stories that only a real browser can tell."""

import asyncio
import os
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.people import PASSWORD
from tests.support.programs import require

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


class Chromium:
    """One browser for all the tests of a process.

    Playwright's blocking API leaves its event loop marked as running in this thread. Django would take the thread for
    async code, and `asyncio.run` would refuse it, so the mark is there only while a test has the browser.
    """

    def __enter__(self):
        self._program = require("chromium", "chromium-browser", "google-chrome")
        expect.set_options(timeout=120_000)  # a first answer loads its libraries, perhaps on a busy machine
        self._playwright, self._browser = sync_playwright().start(), None
        self._loop = asyncio.get_running_loop()
        asyncio._set_running_loop(None)
        return self

    def __exit__(self, *error):
        with self._running():
            self._playwright.stop()

    @contextmanager
    def lend(self):
        """Its windows are closed afterwards, and their cookies and storage go with them."""
        with self._running():
            if not (self._browser and self._browser.is_connected()):
                self._browser = self._playwright.chromium.launch(executable_path=self._program, args=QUIET)
            try:
                yield self._browser
            finally:
                for window in self._browser.contexts:
                    window.close()

    @contextmanager
    def _running(self):
        os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"
        asyncio._set_running_loop(self._loop)
        try:
            yield
        finally:
            asyncio._set_running_loop(None)
            del os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"]


def sign_in(page, username, password=PASSWORD):
    """Fill in the sign-in form that the page is showing."""
    page.locator("input[name=username], input[name=login]").fill(username)
    page.locator("input[name=password]").fill(password)
    with page.expect_navigation():
        page.locator("input[name=password]").press("Enter")


def screenshot(page, name):
    """With SCREENSHOTS naming a folder, keep a picture of the page there."""
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)
