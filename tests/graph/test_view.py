"""`graph view`, in a real browser."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from sitekb.cli import main
from tests.graph.two_companies import HOSTILE, store_both

CHROMIUM = shutil.which("chromium")


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM, reason="it needs Chromium, which .ci/run installs")
def test_a_click_on_an_edge_shows_its_quote_as_text(sitekb, chat):
    store_both(sitekb, chat)
    assert main(["graph", "view"]) == 0
    address, events = Path("sitekb-graph.html").resolve().as_uri(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page()
        page.on("request", lambda request: events.append(request.url))
        page.on("pageerror", lambda error: events.append(error))
        page.on("dialog", lambda dialog: events.append(dialog))
        page.goto(address)
        to_evil = "edge => edge.target().data('name').startsWith('Evil')"
        middle = page.evaluate(f"drawing.edges().filter({to_evil}).renderedMidpoint()")
        page.mouse.click(middle["x"], middle["y"])
        assert page.inner_text("blockquote") == f"We sell {HOSTILE}."
        assert page.get_attribute("#details a", "href") == "https://acme.example/about"
        assert page.locator("img").count() == 0

        page.fill("#find", "porto")
        page.press("#find", "Enter")
        assert page.inner_text("#count") == "1 of 9 facts."
        browser.close()
    assert events == [address]
