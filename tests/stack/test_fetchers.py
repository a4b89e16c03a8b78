"""Crawlbase in a stack, and the browser, which a stack does not have."""

import pytest

from tests.stack.scenes import PATHS, indexed, run
from tests.standins.crawlbase import JS_TOKEN, TOKEN, CrawlbaseStandIn

pytestmark = pytest.mark.slow

SHELL = '<html><body><div id="root"></div><script src="/app.js"></script></body></html>'


def test_crawlbase_takes_its_tokens_from_the_secret_and_leaves_them_nowhere(
    deploy, site, monkeypatch
):
    stack, holts = deploy(), site.pages["/holts"]
    site.pages["/holts"] = lambda request: holts if "js" in request.headers["X-Stand-In"] else SHELL
    assert "--name CRAWLBASE_TOKEN" in run(stack, "--fetcher", "crawlbase")["error"]
    stack.cli("token", "--name", "CRAWLBASE_TOKEN", stdin=TOKEN)
    stack.cli("token", "--name", "CRAWLBASE_JS_TOKEN", stdin=JS_TOKEN)

    with CrawlbaseStandIn() as service:
        monkeypatch.setenv("CRAWLBASE_API_URL", service.url)
        report = run(stack, "--fetcher", "crawlbase")

    assert (indexed(stack), report["problems"]) == (PATHS, [])
    assert service.billed == {TOKEN: len(PATHS), JS_TOKEN: 1}
    left = f"{stack.functions.log.getvalue()}{stack.functions.payloads}{stack.objects()}"
    assert not any(token in left for token in (TOKEN, JS_TOKEN))


def test_the_browser_is_refused_when_it_is_published_or_asked_for(deploy, site, tmp_path):
    stack, path = deploy(), tmp_path / "sites.toml"
    path.write_text(f'[sites.river]\nseeds = ["{site.url}"]\nfetcher = "browser"')

    published = stack.cli("publish", "--config", path)
    assert published.code == 2
    for message in (published.err, run(stack, "--fetcher", "browser")["error"]):
        assert '"unlocker" or "crawlbase"' in " ".join(message.split())
    assert site.requests == []
