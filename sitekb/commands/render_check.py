"""`sitekb render-check`: which kind of fetch a page needs."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from shared.errors import SettingsError
from shared.fetch.registry import BROWSER
from shared.run.site_settings import site_with_login
from shared.site.extensions import non_page_reason
from shared.site.scope import Scope
from shared.site.seeds import parse_seed
from shared.site.settings import Site
from sitekb.corpus import Corpus
from sitekb.options import Json
from sitekb.output import one_line, print_json, say
from sitekb.render_check.advice import Advice, Attempt, advise, comparable

_TITLE_CHARS = 80


def render_check(
    corpus: Corpus,
    address: Annotated[str, Argument(metavar="URL")],
    probe: Annotated[
        str | None, Option(metavar="TEXT", help="Words that a browser shows on the page.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Find out which fetcher a page needs.

    It compares a plain fetch with the browser's, and with two that are paid.
    """
    from sitekb.render_check.fetches import compare_fetches  # the HTTP stack is slow to import

    url = parse_seed(address)
    if reason := non_page_reason(url):
        raise SettingsError(f"{url} is {reason}.")
    if probe is not None and not comparable(probe):
        raise SettingsError("--probe needs some words of the page.")
    # The site that the page is in gives the country, user agent and selectors.
    owners = (s for s in corpus.config().sites.values() if s.seeds and not Scope(s).refusal(url))
    site = site_with_login(corpus, url) or next(owners, Site(name="page"))
    attempts, paid = compare_fetches(corpus, site, url, probe)
    advice = advise(attempts)
    if as_json:
        cost = paid.model_dump(include={"paid_requests", "fetching_usd"})
        print_json({"url": url, "fetches": [*map(asdict, attempts)], **asdict(advice), **cost})
    else:
        _print(attempts, advice, paid.fetching_usd)
        remedy = "" if corpus.stack else BROWSER.lacks(corpus.accounts)
        if remedy and advice.use in (None, "rendered"):
            say(f"A browser runs JavaScript for free. To try that, {remedy}.")


def _print(attempts: list[Attempt], advice: Advice, usd: float) -> None:
    for attempt in attempts:
        text = attempt.reason
        if attempt.outcome == "content":
            probe = f"probe {attempt.probe}, " if attempt.probe else ""
            title = attempt.title[:_TITLE_CHARS]
            text = f'{attempt.characters:,} characters, {probe}titled "{title}"'
        color = "green" if attempt.way == advice.use else None
        say(f"{attempt.way:<10}{attempt.outcome:<11}{one_line(text)}", color=color)
    say(f"\n{advice.reason}{' In sites.toml:' if advice.settings else ''}", bold=True)
    for line in advice.settings.splitlines():
        say(f"  {line}")
    if usd:
        say(f"This check cost about ${usd:.4f}.")
