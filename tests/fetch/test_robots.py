from functools import partial

import pytest

from shared.errors import SitekbError
from shared.fetch.http.client import HttpClient
from shared.fetch.robots import MAX_ROBOTS_BYTES, Robots, RobotsUnreachable, read_robots
from shared.site.settings import Site
from tests.standins.website import Reply, Website, html, redirect

RULES = "User-agent: *\nDisallow: /private\n"
CHALLENGE = "<html><title>Just a moment...</title></html>"


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr("shared.fetch.robots.RETRY_SECONDS", 0)
    monkeypatch.setattr("shared.fetch.http.client.BACK_OFF_SECONDS", (0.01,))
    with Website() as site:
        yield site


def robots_of(url, unblock=None):
    http = HttpClient(Site(name="s", seeds=(url,), rate=1000))
    return Robots({}, partial(read_robots, http, unblock))


def verdicts(site, unblock=None):
    robots = robots_of(site.url, unblock)
    return robots.allows(f"{site.url}/a"), robots.allows(f"{site.url}/private")


@pytest.mark.parametrize(
    "reply",
    [
        RULES,
        "\ufeff" + RULES.replace("\n", "\r\n"),
        RULES.replace("\n", "\r"),
        RULES.encode("utf-16"),
        b"# caf\xe9\n" + RULES.encode(),
        RULES.upper().replace("/PRIVATE", "/private # no"),
        "User-agent: *\nDisallow: /\n\nUser-agent: SiteKB/2\nDisallow: /private",
        "User-agent: site\nDisallow: /\n\n" + RULES,
        "User-agent: *\nDisallow: /\nAllow: /a$",
        "<html><body>User-agent: *<br>Disallow: /private</body></html>",
        redirect("/rules.txt"),
    ],
)
def test_rules_as_sites_write_them(site, reply):
    site.pages = {"/robots.txt": Reply(reply) if isinstance(reply, bytes) else reply}
    site.pages["/rules.txt"] = RULES
    assert verdicts(site) == (True, False)


def test_a_rule_cut_by_the_size_limit_is_not_applied(site):
    padding = "#" * (MAX_ROBOTS_BYTES - len(RULES + "\nDisallow: /"))
    site.pages["/robots.txt"] = f"{RULES}{padding}\nDisallow: /other\n"
    assert verdicts(site) == (True, False)


@pytest.mark.parametrize(
    "reply", [Reply(RULES, 404), Reply("", 403), html("Home"), redirect("/robots.txt")]
)
def test_no_file_means_no_rules(site, reply):
    site.pages["/robots.txt"] = reply
    assert verdicts(site) == (True, True)


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_failing_server_is_unreachable_and_not_asked_again(site, status):
    site.pages["/robots.txt"] = Reply("", status)
    robots = robots_of(site.url)
    for _ in range(2):
        site.requests.clear()
        with pytest.raises(RobotsUnreachable, match=f"{site.url}/robots.txt.*HTTP {status}"):
            robots.allows(f"{site.url}/a")
    assert site.requests == []


def test_one_failure_is_tried_again(site):
    replies = [RULES, Reply("", 502)]
    site.pages["/robots.txt"] = lambda _: replies.pop()
    assert verdicts(site) == (True, False)


def test_a_wrong_scheme_is_named(site):
    url = site.url.replace("http:", "https:")
    with pytest.raises(RobotsUnreachable, match=r"did not answer in HTTPS.*http://"):
        robots_of(url).allows(url)


@pytest.mark.parametrize("reply", [Reply("", 403), Reply(CHALLENGE, 503), Reply(CHALLENGE)])
@pytest.mark.parametrize(
    "body", [RULES, f"<html><body><pre>{RULES}</pre></body></html>", RULES.replace("\n", " ")]
)
def test_a_blocked_file_comes_through_the_fallback(site, reply, body):
    site.pages["/robots.txt"] = reply
    assert verdicts(site, lambda _: body.encode()) == (True, False)


def fail(_):
    raise SitekbError("Bright Data is down.")


@pytest.mark.parametrize("unblock", [fail, lambda _: CHALLENGE.encode()])
def test_a_failed_fallback_is_unreachable(site, unblock):
    site.pages["/robots.txt"] = Reply("", 403)
    with pytest.raises(RobotsUnreachable, match=r"is down|a bot check too"):
        verdicts(site, unblock)


def test_a_file_missing_from_a_bucket_is_not_paid_for(site):
    site.pages["/robots.txt"] = Reply("<Error><Code>AccessDenied</Code></Error>", 403)
    assert verdicts(site, fail) == (True, True)


def test_texts_are_kept_by_origin_and_read_once():
    texts = {"https://a.org": "User-agent: *\nCrawl-delay: 2.5"}
    robots = Robots(texts, {"https://b.org": "User-agent: *\nCrawl-delay: 9999"}.pop)
    assert [robots.crawl_delay(f"https://{host}.org/x") for host in "abb"] == [2.5, 9999, 9999]
    assert list(texts) == ["https://a.org", "https://b.org"]
