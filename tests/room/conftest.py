"""A real browser, for the console and the preview."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
PATIENCE_MS = 30_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens an address. No page may raise an error, or ask any other address for anything."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(PATIENCE_MS)
    asked, errors, allowed = [], [], ["data:"]

    def visit(url, ready="window.did_handshake"):
        allowed.extend((url, url.replace("http:", "ws:")))
        page = context.new_page()
        page.on("request", lambda request: asked.append(request.url))
        page.on("websocket", lambda websocket: asked.append(websocket.url))
        page.on("pageerror", lambda error: errors.append(error))
        # What the page's policy blocks is never requested, so it is counted here.
        page.on("console", lambda said: "Security Policy" in said.text and errors.append(said.text))
        page.goto(url, timeout=4 * PATIENCE_MS)  # the first visit loads the server
        page.wait_for_function(ready)
        return page

    yield visit
    context.close()
    assert asked
    assert [url for url in asked if not url.startswith(tuple(allowed))] == []
    assert errors == []
