"""From a list of companies, through Crawlbase, to a cited answer and into Neo4j."""

import tomllib
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.graph.company_sites import CAUGHT, FILE, TRUE, A, B, stating
from tests.standins.crawlbase import JS_TOKEN, CrawlbaseStandIn
from tests.standins.website import Website, html

pytestmark = pytest.mark.slow

SHELL = '<html><body><div id="root"></div><script src="/app.js"></script></body></html>'
SLACK_CARD = '<div class="card"><h3>Slack</h3><p>Get an alert when a date slips.</p></div>'
SHARED = (
    "MATCH (a:Company)-[:INTEGRATES_WITH]->(i:Integration)<-[:INTEGRATES_WITH]-(b:Company) "
    f"WHERE a.name = '{A}' AND b.name = '{B}' RETURN DISTINCT i.name AS tool ORDER BY tool"
)


def only_rendered(page):
    return lambda request: page if request.headers["X-Stand-In"] == "crawlbase-js" else SHELL


@pytest.fixture
def sites(sitekb, chat, monkeypatch):
    """Crawl the fictional sites, of which Brightloom's needs JavaScript, and return them."""
    with ExitStack() as running:
        crawlbase, sites = running.enter_context(CrawlbaseStandIn()), {}
        for name, value in crawlbase.environ.items():
            monkeypatch.setenv(name, value)
        for page in tomllib.loads(FILE.read_text())["pages"]:
            company, text = page["company"], page["html"]
            if company not in sites:
                sites[company] = running.enter_context(Website({"/pricing": html("Pricing")}))
            served = only_rendered(text) if company == B else text
            sites[company].pages[urlsplit(page["url"]).path] = served
        rows = [f"{name};{site.url};{'x' * (name == B)}\r\n" for name, site in sites.items()]
        Path("companies.csv").write_text("Name;Website;use_js\r\n" + "".join(rows), "utf-8-sig")
        Path("sites.toml").unlink()
        assert sitekb("init", "companies.csv", "--fetcher", "crawlbase")[0] == 0
        crawl(sitekb, chat)
        assert crawlbase.billed[JS_TOKEN] == 3
        assert "/pricing" not in sites[A].requests
        yield sites


def crawl(sitekb, chat):
    chat.answer = stating(TRUE + CAUGHT)
    chat.requests.clear()
    assert sitekb("run", "--rate", "1000")[0] == 0


def ask(sitekb, chat):
    """The model writes the query, and then answers."""
    replies = iter([SHARED, "They share these [1]."])
    chat.answer = lambda request: next(replies)
    status, result = sitekb("graph", "ask", f"Which integrations do {A} and {B} share?")
    assert status == 0
    cited = {(each["source_url"], each["source_quote"]) for each in result["citations"]}
    return [row["tool"] for row in result["rows"]], cited


def take_slack_back(sitekb, chat, sites):
    pages = sites[A].pages
    pages["/integrations"] = pages["/integrations"].replace(SLACK_CARD, "")
    crawl(sitekb, chat)
    assert len(chat.requests) == 1


def test_an_answer_cites_the_pages_and_follows_an_edit(sitekb, chat, sites):
    ours, theirs = f"{sites[A].url}/integrations", f"{sites[B].url}/en/integrations"
    stripe = {(ours, "Send an invoice when a project ends."), (theirs, "Take a deposit")}
    slack = {(ours, "Get an alert when a date slips."), (theirs, "Hear when a thread breaks.")}
    assert len(sitekb.graph().edges) == len(TRUE) + 1  # and one from JSON-LD
    assert ask(sitekb, chat) == (["Slack", "Stripe"], stripe | slack)
    assert "Max Mustermann" in str(sitekb("graph", "query", "shared-people")[1])
    assert "Portugal" in str(sitekb("graph", "query", "shared-countries")[1])

    take_slack_back(sitekb, chat, sites)
    assert ask(sitekb, chat) == (["Stripe"], stripe)


def test_neo4j_gets_the_facts_and_follows_an_edit(neo4j, sitekb, chat, sites):
    assert sitekb("graph", "push")[0] == 0
    assert neo4j(SHARED) == ["Slack", "Stripe"]

    take_slack_back(sitekb, chat, sites)
    assert sitekb("graph", "push")[1]["edges_removed"] == 1
    assert neo4j(SHARED) == ["Stripe"]
