"""Doubt and its end, through the real state machine and the Crawl API."""

import pytest

from tests.stack.scenes import PATHS, counts, indexed, ringing, run, stored
from tests.standins.answers import GONE, HOLLOW, article, heading_and
from tests.standins.website import redirect

pytestmark = pytest.mark.slow


def test_a_lock_a_soft_404_a_short_text_and_a_rename(stack, site):
    site.pages["/newts"] = article("Newts")
    run(stack)
    site.pages["/voles"] = GONE["password form"]("Voles")
    site.pages["/herons"] = GONE["soft 404"]("Herons")
    site.pages["/newts"] = heading_and("Newts", "<p>Sold out</p>")
    site.pages |= {"/stoats": redirect("/ermine"), "/ermine": site.pages["/stoats"]}

    assert counts(run(stack)) == ("ok", {"added": 1, "removed": 1})
    assert counts(run(stack)) == ("ok", {"changed": 1, "removed": 2})
    left = sorted({*PATHS, "/ermine"} - {"/voles", "/herons", "/stoats"})
    assert stored(stack) == indexed(stack) == left


def test_a_site_that_keeps_only_its_headings_is_held(stack, site):
    run(stack)
    before = stack.objects("docs/")
    site.pages = {path: HOLLOW["database"](path[1:].title() or "River life") for path in PATHS}

    assert (run(stack)["status"], stack.objects("docs/")) == ("held", before)
    assert ringing(stack) == {"HeldRunAlarm"}
