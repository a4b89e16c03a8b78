"""Real Chromium, and real front ends from npm. With REQUIRE_BROWSER set, nothing is skipped."""

import os
from pathlib import Path

import pytest

from shared.fetch.browser.installation import VARIABLE, find_installation
from tests.standins.website import Reply, Website

NODE_MODULES = Path(__file__).parent / "node_modules"


def absent(reason):
    (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def chromium(monkeypatch):
    monkeypatch.delenv(VARIABLE)
    if remedy := (installation := find_installation()).lacks:
        absent(f"To run this, {remedy}.")
    # No test may depend on the machine being quick.
    monkeypatch.setattr("shared.fetch.browser.tab.SETTLE_SECONDS", 200)
    monkeypatch.setattr("shared.fetch.browser.chromium.DEADLINE_SECONDS", 250)
    return installation


@pytest.fixture
def npm():
    """Return a package's file as a reply."""
    if not NODE_MODULES.is_dir():
        absent("To run this: npm install --ignore-scripts --no-package-lock --prefix tests/browser")

    def reply(name):
        kind = "text/css" if name.endswith(".css") else "text/javascript"
        return Reply((NODE_MODULES / name).read_bytes(), headers={"Content-Type": kind})

    return reply


@pytest.fixture
def web():
    with Website() as website:
        yield website
