"""What discovery remembers from run to run, through the state machine and its IAM policies."""

from uuid import uuid4

import pytest

from tests.stack.scenes import PATHS, counts, run, stored
from tests.standins.website import Reply, Website, filtered_shop, html, redirect

pytestmark = pytest.mark.slow


def test_rules_spellings_and_a_seeds_redirect_are_remembered(deploy, site):
    thread = "/index.php?threads/pump.7/&page=2"
    site.pages |= {
        "/robots.txt": "User-agent: *\nDisallow: /private",
        "/private": html("Private"),
        "/holts": lambda _: html("Holts", links=[thread, f"/private;jsessionid={uuid4().hex}"]),
        thread: html("Pump"),
    }
    stack = deploy()
    assert counts(run(stack)) == ("ok", {"added": 9})

    with Website({"/": html("Parked")}) as other:
        site.pages |= {"/robots.txt": Reply("", 403), "/": redirect(other.url)}
        report = run(stack)
    assert "was not adopted" in report["problems"][0]
    assert (stored(stack), other.requests) == (sorted([*PATHS, thread]), [])
    assert (site.requests.count(thread), "/private" in site.requests) == (2, False)


def test_filters_that_combine_starve_no_refresh(stack, site):
    shop = filtered_shop("/shop?", "&", "=1")
    site.pages, site.fallback = {"/": html("Home", links=["/shop", "/price"])}, shop
    for price in ("$5", "$6"):
        site.pages["/price"] = html("Price", f"It costs {price}.")
        assert run(stack)["paid_requests"] < 50
        assert any(price.encode() in text for text in stack.objects("docs/").values())
