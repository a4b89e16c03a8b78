"""A site with public pages and a section behind a login."""

import gzip
from dataclasses import replace
from itertools import count

import pytest

from shared.errors import SettingsError
from shared.fetch.secret_values import SecretValues
from shared.run import check_login, workflow
from shared.run.state import Phase
from tests.standins.answers import BAD, article
from tests.standins.corpus import Corpus
from tests.standins.files import docx
from tests.standins.memory import MemoryStore
from tests.standins.website import Reply, Website, html, redirect

TOKEN = "t0k/en+a8f3k2m9"
PUBLIC = [f"/{name}" for name in ("ash", "beech", "cedar", "elm", "fir", "hazel")]
PRIVATE = ["/team/oak", "/team/yew"]


def teaser(name, advice="Members can read on."):
    facts = (f"The {name} model has part {part}, tested at {name} works." for part in "abcde")
    return html(name, *facts, advice)


def full(name):
    notes = "Margins suppliers discounts roadmap salaries contracts"
    return article(name).replace("</main>", f"<p>{notes} of {name}.</p></main>")


LOCKS = {
    **{kind: BAD[kind] for kind in ("401", "403", "404", "soft 404", "password form", "302")},
    "login": BAD["redirect to a login"],
    "login elsewhere": lambda name: redirect("http://localhost:9/sso", 302),
    "teaser": teaser,
    "noindex teaser": lambda name: Reply(teaser(name), headers={"X-Robots-Tag": "noindex"}),
}


class Members:
    """A corpus and its site, which takes one token and otherwise answers with `lock`."""

    def __init__(self, web):
        self.web, self.accepts, self.lock = web, TOKEN, LOCKS["401"]
        self.values = {"TOKEN": TOKEN}
        web.pages = {path: article(path) for path in PUBLIC}
        web.pages |= {path: self.private(full(path)) for path in PRIVATE}
        web.pages["/"] = html("Trees", links=[*PUBLIC, *PRIVATE])
        web.fallback = lambda r: BAD["login page"]("") if "/login" in r.path else Reply("", 404)
        self.corpus = Corpus(MemoryStore())
        self.corpus.configure(seeds=[web.url], headers={"Authorization": "Bearer ${TOKEN}"})
        self.corpus.normalize_on_landing()
        self.connect()

    def connect(self):
        services = self.corpus.services
        accounts = replace(services.accounts, secrets=SecretValues(lambda: self.values))
        self.corpus.services = replace(services, accounts=accounts)

    def private(self, page):
        def answer(request):
            is_in = request.headers.get("Authorization") == f"Bearer {self.accepts}"
            return page if is_in else self.lock(request.path)

        return answer

    def link(self, *paths):
        self.web.pages["/"] = html("Trees", links=[*PUBLIC, *PRIVATE, *paths])


@pytest.fixture
def site(web):
    return Members(web)


def has_expired(report):
    return report.status == "failed" and report.error.startswith("The login has expired")


def test_private_pages_are_stored_and_the_first_run_says_who_can_read_them(site):
    first, second = site.corpus.run(), site.corpus.run()
    assert "roadmap" in site.corpus.texts()["/team/oak"]
    assert "Whoever can query the Knowledge Base" in first.problems[0]
    assert (second.status, second.problems, site.corpus.document_writes) == ("ok", [], [])


def test_a_missing_variable_stops_the_run_before_any_request(site):
    site.values.clear()
    with pytest.raises(SettingsError, match="TOKEN has no value"):
        site.corpus.run()
    assert site.web.requests == site.web.heads == []


def test_a_seed_in_a_request_cannot_send_the_login_elsewhere(site):
    with pytest.raises(SettingsError, match="has a login"):
        site.corpus.run(seed="http://localhost:9/")


@pytest.mark.slow
@pytest.mark.parametrize("lock", LOCKS)
def test_an_expired_login_fails_every_run_and_changes_nothing(site, lock):
    corpus, site.lock = site.corpus, LOCKS[lock]
    assert corpus.run().status == "ok"
    before, site.accepts = corpus.files(), "a new one"
    for days in (1, 40):
        report = corpus.run(days_later=days)
        assert has_expired(report)
        assert ("set TOKEN" in report.error, corpus.document_writes) == (True, [])
    assert has_expired(corpus.run("refresh", urls=[site.web.url + PRIVATE[0]]))
    site.values["TOKEN"] = site.accepts
    report = corpus.run()
    assert (report.status, report.stale, corpus.files()) == ("ok", 0, before)


@pytest.mark.slow
def test_a_login_that_opens_only_files_is_checked_by_them(site):
    site.web.pages |= {path: article(path) for path in PRIVATE}
    site.web.pages["/prices.docx"] = site.private(Reply(docx("An oak costs forty pounds.")))
    site.link("/prices.docx")
    site.corpus.run()
    assert "forty pounds" in site.corpus.texts()["/prices.docx"]
    assert site.corpus.run("refresh", urls=[f"{site.web.url}/ash"]).status == "ok"
    site.accepts, site.lock = "a new one", LOCKS["404"]
    assert has_expired(site.corpus.run())


@pytest.mark.slow
def test_neither_random_text_nor_a_notice_of_expiry_passes_for_a_private_page(site):
    turns = count()
    site.web.pages["/ash"] = lambda _: html("Tip", " ".join(f"w{next(turns)}x" for _ in range(40)))
    site.lock = teaser
    site.corpus.run()
    for path in PRIVATE:
        expired = teaser(path, "Your session has run out, so please sign in once more.")
        site.web.pages[path] = site.private(expired)
    assert has_expired(site.corpus.run())


@pytest.mark.slow
def test_a_login_that_expires_during_a_run_fails_it(site):
    site.corpus.run()
    site.corpus.store.on_landed = lambda key: setattr(site, "accepts", "a new one")
    assert has_expired(site.corpus.run())


@pytest.mark.slow
@pytest.mark.parametrize("status", [401, 404])
def test_a_page_goes_while_another_private_page_answers_and_the_last_one_waits(site, status):
    corpus, pages = site.corpus, site.web.pages
    corpus.run()
    pages["/team/oak"] = Reply("", status)
    assert [corpus.run().removed for _ in range(2)] == [0, 1]
    pages["/team/yew"] = Reply("", status)
    assert has_expired(corpus.run())
    corpus.run("forget", urls=[site.web.url + path for path in PRIVATE])
    assert corpus.run().status == "ok"


@pytest.mark.slow
def test_pages_that_become_public_are_no_fault_and_prove_no_login(site):
    site.corpus.run()
    site.web.pages["/team/oak"], site.accepts = full("/team/oak"), "a new one"
    assert has_expired(site.corpus.run())
    site.web.pages["/team/yew"] = full("/team/yew")
    report = site.corpus.run()
    assert report.problems == [
        f"No page shows more with the login, which goes only to {site.web.url}."
    ]


@pytest.mark.slow
def test_a_wrong_credential_fails_a_first_run_and_the_right_one_gets_all(site):
    site.values["TOKEN"] = "mistyped-1"
    assert has_expired(site.corpus.run())
    site.values["TOKEN"] = TOKEN
    site.corpus.run()
    assert set(site.corpus.texts()) >= {*PUBLIC, *PRIVATE}


@pytest.mark.slow
@pytest.mark.parametrize("lock", ["401", "teaser"])
def test_one_of_two_credentials_expires(site, lock):
    def behind_a_gate(page):
        def answer(request):
            if request.headers.get("X-Gate") != "g4te-k3y":
                return Reply("", 403)
            return page(request) if callable(page) else page

        return answer

    site.web.pages = {path: behind_a_gate(page) for path, page in site.web.pages.items()}
    site.values["GATE"], site.lock = "g4te-k3y", LOCKS[lock]
    headers = {"Authorization": "Bearer ${TOKEN}", "X-Gate": "${GATE}"}
    site.corpus.configure(seeds=[site.web.url], headers=headers)
    site.connect()
    assert site.corpus.run().status == "ok"
    site.accepts = "a new one"
    report = site.corpus.run()
    assert has_expired(report)
    assert ("needs the Authorization" in report.error, site.corpus.document_writes) == (True, [])


@pytest.mark.slow
def test_a_site_that_fails_for_every_stranger_is_private(site):
    site.lock = lambda name: Reply("", 500)
    site.web.pages = {path: site.private(article(path)) for path in PUBLIC}
    site.web.pages |= {"/": site.private(html("Trees", links=[*PUBLIC, "/admin"]))}
    site.web.pages["/admin"] = Reply("", 403)
    assert (site.corpus.run().status, site.corpus.run().status) == ("ok", "ok")


@pytest.mark.slow
def test_the_check_does_not_ask_for_the_whole_site(site, monkeypatch):
    monkeypatch.setattr(check_login, "SPARE_TRIES", 2)
    monkeypatch.setattr(check_login, "MAX_MISSES", 3)
    refresh = {"urls": [f"{site.web.url}/ash"]}
    site.web.pages["/team/yew"] = full("/team/yew")
    site.corpus.run()
    site.corpus.run(days_later=40)  # which has forgotten what was public
    site.web.requests.clear()
    site.corpus.run("refresh", **refresh)
    assert len(set(site.web.requests) - {"/robots.txt", "/ash"}) <= 2

    site.web.pages |= dict.fromkeys(PUBLIC, Reply("", 401))
    site.accepts = "a new one"
    site.web.requests.clear()
    assert has_expired(site.corpus.run("refresh", **refresh))
    assert len(set(site.web.requests) & set(PUBLIC)) <= 3


@pytest.mark.slow
def test_a_dry_run_that_excludes_the_private_pages_does_not_forget_them(site):
    site.corpus.run()
    site.corpus.run(dry_run=True, exclude=["/team/"])
    site.accepts, site.lock = "a new one", LOCKS["404"]
    assert has_expired(site.corpus.run())


@pytest.mark.slow
def test_the_check_goes_on_from_step_to_step(site, monkeypatch):
    def must_return(context):
        return lambda: context.run.phase is Phase.CHECK_LOGIN

    monkeypatch.setattr(workflow, "_must_return", must_return)
    assert site.corpus.run().status == "ok"
    site.accepts, site.lock = "a new one", LOCKS["404"]
    assert has_expired(site.corpus.run())


@pytest.mark.slow
def test_the_credential_reaches_no_other_origin_and_no_file(site):
    heard = []
    with Website() as other:
        other.fallback = lambda request: heard.append(f"{request.path} {request.headers}") or ""
        cookie = {"Set-Cookie": "session=s3ss10n", "Location": f"{other.url}/map.xml?t={TOKEN}"}
        site.web.pages |= {
            "/robots.txt": site.private(Reply(f"Sitemap: {site.web.url}/map.xml")),
            "/map.xml": Reply("", 302, cookie),
            "/echo": Reply(html("Echo", f"You sent {TOKEN} to us."), headers={"ETag": TOKEN}),
            "/away": redirect(f"{other.url}/?t=t0k%2Fen%2Ba8f3k2m9"),
        }
        site.web.pages["/made-for-you.docx"] = Reply(docx(f"Licensed to {TOKEN} alone."))
        site.link("/echo", "/away", "/made-for-you.docx", f"{other.url}/prices.pdf")
        settings = dict(site.corpus.sites["site"]) | {"file_hosts": [other.url.split("/")[2]]}
        site.corpus.configure(**settings)
        site.corpus.run()
    assert {"/map.xml?t=REDACTED", "/prices.pdf"} <= {each.split()[0] for each in heard}
    assert "Licensed to REDACTED alone." in site.corpus.texts()["/made-for-you.docx"]
    assert not any(word in each for each in heard for word in ("a8f3k2m9", "s3ss10n", "Bearer"))
    assert "You sent REDACTED to us." in site.corpus.texts()["/echo"]
    for key, data in site.corpus.files("").items():
        assert b"a8f3k2m9" not in (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data), key


@pytest.mark.slow
def test_no_vendor_hears_of_the_site(site, vendor):
    site.corpus.use_brightdata(vendor, zone="unlocker")
    site.connect()
    site.web.pages |= dict.fromkeys(["/robots.txt", "/sitemap.xml", "/ash"], Reply("", 403))
    report = site.corpus.run()
    assert (report.status, report.paid_requests, vendor.calls) == ("ok", 0, [])
    assert not any("ZONE" in problem for problem in report.problems)


@pytest.mark.slow
def test_no_action_is_requested_by_any_way(site):
    web, articles = site.web, ["/help/how-to-log-out", "/docs/delete-a-user"]
    web.pages |= {path: article(path) for path in articles}
    web.pages |= {
        "/robots.txt": redirect("/signout", 302),
        "/sitemap.xml": f"<urlset><url><loc>{web.url}/posts/7/delete</loc></url></urlset>",
        "/bye": redirect("/logout", 302),
        "/meta": '<meta http-equiv="refresh" content="0; url=/abmelden">',
        "/ash": article("ash").replace("</nav>", '<a href="/x">Log out</a></nav>'),
    }
    site.link("/logout", "/bye", "/meta", *articles)
    assert site.corpus.run().status == "ok"
    actions = {"/signout", "/posts/7/delete", "/logout", "/abmelden", "/x"}
    assert actions.isdisjoint(web.requests + web.heads)
    assert set(site.corpus.texts()) >= set(articles)
