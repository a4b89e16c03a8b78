"""`sitekb explain`: what happened to a page, and why."""

from dataclasses import asdict
from datetime import date
from shlex import quote
from typing import Annotated, Any

import typer

from shared.codes import Code, Reason
from shared.corpus.document import read_sidecar
from shared.corpus.doubt import Answer
from shared.corpus.forgotten import covering, load_forgotten
from shared.corpus.lookup import Lookup, spellings
from shared.corpus.manifest import GOOD, Entry, Manifest, Outcome
from shared.corpus.versions import load_version
from shared.fetch.choosing import chosen_kind
from shared.fetch.registry import KINDS
from shared.run.site_settings import find_site
from shared.site.extensions import non_page_reason
from shared.site.file_types import type_by_extension
from shared.site.scope import Scope
from shared.site.seeds import parse_seed
from shared.site.settings import Site
from shared.store.keys import SiteKeys
from sitekb.corpus import Corpus
from sitekb.health import refusals
from sitekb.options import Json, OnlySite
from sitekb.output import one_line, print_json, say
from sitekb.replay import replay
from sitekb.wording import count, countdown, iso_time

_LABELS = {  # where a field's own name would not do
    "countdown": "Removal",
    "refused": "Index refused",
    "changed": "Last changed",
    "depth": "Link depth",
}
_SHOWN_ELSEWHERE = (
    *("url", "outcome", "code", "reason", "stale", "doubt"),
    *("cuts", "cuts_note", "graph"),
)
_ANSWERS = {
    Answer.GONE: "missing, locked or moved",
    Answer.REFUSED: "refused or moved for now",
    Answer.SUSPECT: "the same suspect text",
}

Explanation = dict[str, Any]


def explain(
    corpus: Corpus,
    url: Annotated[str, typer.Argument(metavar="URL", help="A page's address, in any spelling.")],
    site: OnlySite = None,
    as_json: Json = False,
) -> None:
    """Show what became of a page, and why. Also its cuts and its facts."""
    names, lookup = corpus.select_sites(site), Lookup(corpus.store, site)
    forgotten = _forgotten(corpus, url, names)
    if found := lookup.find(url):
        explanation = _explain(corpus, *found) | {"forgotten": forgotten.get("forgotten")}
    elif not (explanation := forgotten):
        url = parse_seed(url)
        reason = _why_unknown(corpus, url, names, lookup.manifests)
        explanation = {"url": url, "outcome": "unknown", "code": Code.UNKNOWN, "reason": reason}
    if as_json:
        print_json(explanation)
    else:
        _print(explanation)
        _print_facts(explanation.get("graph"))
    if not (found or forgotten):
        raise typer.Exit(1)


def _forgotten(corpus: Corpus, url: str, names: list[str]) -> Explanation:
    """Describe a page that is on a site's list, whether or not a run has met it."""
    for name in names:
        if not (pages := load_forgotten(corpus.store, name)):
            continue
        site = find_site(corpus, name) or Site(name=name)
        for listed, page in covering(pages, [url], site.drop_params).items():
            state = "; its removal is not finished" if page.pending else ""
            undo = f"`sitekb forget --undo {quote(listed)}{corpus.flags}` lets it back"
            return {
                "url": next(spellings(url)),
                "site": name,
                "outcome": Outcome.SKIPPED.value,
                "code": Code.FORGOTTEN,
                "reason": str(Reason(Code.FORGOTTEN)),
                "stale": False,
                "forgotten": f"since {iso_time(page.since)}{state}. {undo}",
                "cuts": None,
                "cuts_note": None,
            }
    return {}


def _doubt(entry: Entry) -> dict[str, Any] | None:
    if not (doubt := entry.doubt):
        return None
    return {
        "since": iso_time(doubt.since),
        "runs": doubt.runs,
        "answer": doubt.answer.value,
        "answer_since": iso_time(doubt.answer_since),
        "answer_runs": doubt.answer_runs,
    }


def _explain(corpus: Corpus, manifest: Manifest, entry: Entry) -> Explanation:
    store, site, version = corpus.store, manifest.header.site, entry.version
    files = load_version(store, site.name, version.name) if version else None
    attributes = read_sidecar(files.sidecar) if files else None
    redirects = entry.outcome is Outcome.REDIRECT
    current = corpus.config().sites.get(site.name, site)
    cuts, cuts_note = replay(store, manifest.header, entry)
    return {
        "url": entry.url,
        "site": site.name,
        "outcome": entry.outcome.value,
        "code": entry.reason.code,
        "reason": str(entry.reason),
        "stale": entry.stale,
        "title": attributes["title"] if attributes else None,
        "document": SiteKeys(site.name).document(entry.url) if entry.published else None,
        "duplicate_of": None if redirects else entry.stands_for or None,
        "redirects_to": entry.stands_for if redirects else None,
        "doubt": _doubt(entry),
        "countdown": countdown(entry, current) or None,
        "refused": refusals(store, manifest).get(entry.url),
        "changed": date.fromisoformat(str(version.date)).isoformat() if version else None,
        "last_good": iso_time(entry.good_at),
        "last_fetched": iso_time(entry.fetched_at),
        "fetcher": _fetcher(corpus, current, entry),
        "depth": entry.depth,
        "record": entry.source or None,
        "cuts": None if cuts is None else [asdict(cut) for cut in cuts],
        "cuts_note": cuts_note or None,
        "graph": _facts(corpus, manifest, entry) if current.graph else None,
    }


def _facts(corpus: Corpus, manifest: Manifest, entry: Entry) -> dict[str, Any] | None:
    from sitekb.graph import page_facts  # a corpus with no graph pays nothing for it

    return page_facts.describe(corpus, manifest, entry.url)


def _print_facts(graph: dict[str, Any] | None) -> None:
    if graph:
        from sitekb.graph import page_facts

        page_facts.show(graph)


def _fetcher(corpus: Corpus, site: Site, entry: Entry) -> str | None:
    """Say how a crawl without options fetches this page."""
    if entry.outcome is Outcome.SKIPPED:
        return None
    if not site.seeds:
        return "none: the site is only ingested"
    if entry.escalated_to in KINDS:
        return f"{KINDS[entry.escalated_to]}, since a plain fetch was not enough"
    how = chosen_kind(site, corpus.accounts)
    return f"{'its Markdown twin, or else ' if site.markdown_twins else ''}{how}"


def _why_unknown(corpus: Corpus, url: str, names: list[str], manifests: list[Manifest]) -> str:
    headers = {manifest.site: manifest.header for manifest in manifests}
    inside: list[str] = []
    nearby: list[str] = []
    elsewhere: list[str] = []
    wanted: set[str] = set()  # the types of file that a site would take from there
    for name in names:
        header = headers.get(name)
        if not header and corpus.store.get(key := SiteKeys(name).document(url)):
            return f"Its document is {key}, but the state of {name} is lost until its next run."
        site = corpus.config().sites.get(name, header.site if header else None)
        if site is None:
            continue
        scope = Scope(site, header.seeds_for(site) if header else None)
        wanted.update(() if scope.file_refusal(url) else site.files)
        if refusal := scope.refusal(url):
            (nearby if scope.is_near(url) else elsewhere).append(f"for {name} it is {refusal}")
        elif not header:
            inside.append(f"{name} has no recorded run")
        elif not site.seeds:
            elsewhere.append(f"no delivery of {name} held it")
        else:
            inside.append(f"it is in the scope of {name}, but no link or sitemap led to it")
    kind = Reason(Code.UNLINKED) if type_by_extension(url) in wanted else non_page_reason(url)
    reasons = [f"it is {kind}"] if kind else inside or nearby or elsewhere
    why = "; ".join(reasons) or "this corpus has no recorded run"
    return f"No run has met this address: {why}."


def _print(explanation: Explanation) -> None:
    say(explanation["url"], bold=True)
    if explanation["outcome"] == "unknown":
        say(f"  {one_line(explanation['reason'])}")
        return
    kept = " Stale: its last good text stays." if explanation["stale"] else ""
    say(f"  {'Outcome':<15}{explanation['outcome']} ({one_line(explanation['reason'])}).{kept}")
    if doubt := explanation.get("doubt"):
        without = f"{count(doubt['runs'], 'run')} without a good answer"
        answer = _ANSWERS.get(doubt["answer"], "no usable answer")
        latest = f"{answer} since {doubt['answer_since']}"
        say(f"  {'In doubt':<15}since {doubt['since']}, {without}; {latest}")
    for key, value in explanation.items():
        if value is not None and key not in _SHOWN_ELSEWHERE:
            label = _LABELS.get(key, key.replace("_", " ").capitalize())
            say(f"  {label:<15}{one_line(str(value))}")

    cuts, note = explanation["cuts"], explanation["cuts_note"]
    if cuts is not None or note:
        text = "the page" if explanation["outcome"] in GOOD else "its last stored record"
        say(f"\nCut from {text}" if cuts is not None else "\nCuts are not known", bold=True)
    if note:
        say(f"  {note}")
    if cuts == []:
        say("  Nothing.")
    width = max((len(cut["rule"]) for cut in cuts or ()), default=0)
    for cut in cuts or ():
        say(f"  {one_line(cut['rule']):<{width}}  {cut['text']}")
