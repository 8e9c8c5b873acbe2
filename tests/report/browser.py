"""A real browser for tests of pages: ``from tests.report.browser import browser``."""

import shutil

import pytest


@pytest.fixture
def browser():
    """A Chromium page with no network. Open a file with ``browser.goto(path.as_uri())``.

    The test fails if a page raises an error, logs one, or asks for anything but a local file.
    """
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    faults = []

    def refuse(route):
        faults.append(f"asked for {route.request.url}")
        route.abort()

    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=program)
        context = chromium.new_context(offline=True)
        context.route(lambda url: not url.startswith(("file:", "data:", "blob:")), refuse)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        yield page
        chromium.close()
    assert not faults
