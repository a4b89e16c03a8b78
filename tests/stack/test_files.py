"""A linked file, through the state machine and its IAM policies."""

import pytest

from tests.stack.scenes import counts, run
from tests.standins.files import pdf, served
from tests.standins.website import html

pytestmark = pytest.mark.slow


def test_a_file_is_fetched_for_free_and_follows_its_link(stack, site):
    site.pages |= {"/": html("Home", links=["/a.pdf"]), "/a.pdf": served(pdf("Otters dig holts."))}
    report = run(stack)
    assert report["paid_requests"] == report["added"] - 1
    assert any(b"[page 1]\n\nOtters dig" in text for text in stack.objects("docs/").values())

    site.pages["/"] = html("Home")
    run(stack)
    assert counts(run(stack))[1]["removed"] == 1
