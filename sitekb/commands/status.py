"""`sitekb status`: how each site stands."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from shared.store.keys import run_time
from sitekb.concerns import concerns
from sitekb.corpus import Corpus
from sitekb.health import SiteHealth, read_health
from sitekb.options import Json
from sitekb.output import one_line, print_json, say
from sitekb.wording import countdown, iso_time

ADDRESSES_SHOWN = 20

_COLORS = {"bad": "red", "warn": "yellow", "info": None}
_HEADINGS = ("SITE", "HEALTH", "PAGES", "STALE", "TO REMOVE", "SYNC", "LAST RUN")
_ALIGNMENTS = "<<>>><<"
_LISTS = {
    "stale_pages": "Stale pages",
    "pending_pages": "Pending removal",
    "unconfirmed_pages": "Not confirmed within the period",
    "refused_pages": "Refused by the index",
}

Summary = dict[str, Any]


def status(
    corpus: Corpus,
    site: Annotated[
        str | None, typer.Argument(metavar="SITE", help="Also list its pages that are amiss.")
    ] = None,
    list_all: Annotated[
        bool,
        typer.Option(
            "--all", help=f"List every page that is amiss, not {ADDRESSES_SHOWN} of a kind."
        ),
    ] = False,
    as_json: Json = False,
) -> None:
    """Show how each site stands, and what needs attention."""
    healths = (read_health(corpus, name) for name in corpus.select_sites(site))
    with_pages = site or list_all
    sites = [
        _summary(each, corpus.flags) | (_pages(each) if with_pages else {}) for each in healths
    ]
    budget = corpus.budget()
    month, spent = f"{budget.now:%Y-%m}", budget.spent_usd()
    if as_json:
        spend = {"month": month, "spent_usd": spent, "budget_usd": budget.monthly_usd}
        print_json({"sites": sites, "spend": spend})
    elif not sites:
        say(corpus.empty_message)
    else:
        _print_table(sites)
        for summary in sites:
            _print_details(summary, None if list_all else ADDRESSES_SHOWN, corpus.flags)
        say(f"\nSpent in {month}: ${spent:,.2f} of ${budget.monthly_usd:,.2f}")
    if any(summary["state"] == "unreadable" for summary in sites):
        raise typer.Exit(1)


def _summary(health: SiteHealth, flags: str) -> Summary:
    found = concerns(health, flags)
    last_run = health.runs[0].for_display(flags) if health.runs else None
    if last_run:
        last_run = {"started": iso_time(run_time(last_run["run_id"]).timestamp())} | last_run
    return {
        "site": health.site.name,
        "health": found[0].label if found else "ok",
        "state": health.state,
        "pages": health.pages,
        "stale": len(health.stale),
        "pending_removal": len(health.pending),
        "held": health.held,
        "unconfirmed": len(health.unconfirmed),
        "queued": health.queued,
        "sync_owed": health.sync_owed,
        "refused": len(health.refused),
        "paused": health.paused and str(health.paused),
        "running": health.running,
        "position": health.position and asdict(health.position),
        "phase_began": iso_time(health.phase_began),
        "concerns": [asdict(concern) for concern in found],
        "last_run": last_run,
    }


def _pages(health: SiteHealth) -> Summary:
    return {
        "stale_pages": [
            {
                "url": entry.url,
                "reason": str(entry.reason),
                "last_good": iso_time(entry.good_at),
                "countdown": countdown(entry, health.site),
            }
            for entry in sorted(health.stale, key=lambda entry: entry.good_at)
        ],
        "pending_pages": [
            {"url": e.url, "reason": str(e.reason), "countdown": countdown(e, health.site)}
            for e in health.pending
        ],
        "unconfirmed_pages": [
            {"url": entry.url, "reason": str(entry.reason), "last_good": iso_time(entry.good_at)}
            for entry in sorted(health.unconfirmed, key=lambda entry: entry.good_at)
        ],
        "refused_pages": [{"url": url, "reason": why} for url, why in health.refused.items()],
    }


def _print_table(sites: list[Summary]) -> None:
    rows = [_HEADINGS, *map(_row, sites)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = map("{:{}{}}".format, row, _ALIGNMENTS, widths)
        say("  ".join(cells).rstrip(), bold=row is _HEADINGS)


def _row(summary: Summary) -> tuple[str, ...]:
    last = "-"
    if run := summary["last_run"]:
        last = f"{run_time(run['run_id']):%Y-%m-%d %H:%M} UTC, {run['action']} {run['status']}"
    cells = [f"{summary[name]:,}" for name in ("pages", "stale", "pending_removal")]
    cells.append("owed" if summary["sync_owed"] else "ok")
    # Without its state a site's counts are unknown, not zero. Only its documents can be counted.
    known = {"ok": 4, "lost": 1}.get(summary["state"], 0)
    return summary["site"], summary["health"], *cells[:known], *"-" * (4 - known), last


def _print_details(summary: Summary, limit: int | None, flags: str) -> None:
    if summary["concerns"]:
        say(f"\n{summary['site']}", bold=True)
    for concern in summary["concerns"]:
        say(f"  {concern['label']}: {one_line(concern['text'])}", color=_COLORS[concern["level"]])
    for name, heading in _LISTS.items():
        if pages := summary.get(name):
            say(f"\n{heading}", bold=True)
            for page in pages[:limit]:
                last_good = page.get("last_good") and f"last good on {page['last_good'][:10]}"
                notes = filter(None, [page["reason"].rstrip("."), last_good, page.get("countdown")])
                say(f"  {page['url']}\n    {one_line('; '.join(notes))}")
            if more := len(pages) - len(pages[:limit]):
                say(f"  And {more:,} more: `sitekb status {summary['site']} --all{flags}`.")
