"""Gathering each site's part of the report, and filling in the template."""

from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from shared.codes import Code, Reason
from shared.corpus.fates import Fate, fate
from shared.store.keys import run_time
from sitekb.concerns import concerns
from sitekb.corpus import Corpus
from sitekb.health import SiteHealth, read_health
from sitekb.report.addresses import address_data
from sitekb.report.changes import recent_changes
from sitekb.report.charts import dollars, draw_charts
from sitekb.report.reasons import Case, group_by_reason
from sitekb.templates import templates_of
from sitekb.wording import count, countdown

MAX_DIFFS = 100  # in the whole report, shared evenly among its sites


def render_report(corpus: Corpus, names: list[str]) -> str:
    sections = [_section(corpus, name, max(1, MAX_DIFFS // len(names))) for name in names]
    style, script = (
        files(__package__).joinpath(name).read_text(encoding="utf-8")
        for name in ("style.css", "search.js")
    )
    templates = templates_of(__package__)
    templates.filters |= {
        "number": "{:,}".format,
        "count": count,
        "dollars": dollars,
        "started": lambda run: f"{run_time(run.run_id):%Y-%m-%d %H:%M}",
    }
    return templates.get_template("page.html").render(
        sites=sections,
        budget=corpus.budget(),
        flags=corpus.flags,
        style=style,
        script=script,
    )


def _section(corpus: Corpus, name: str, max_diffs: int) -> dict[str, Any]:
    """Gather what the template shows of one site."""
    health = read_health(corpus, name)
    # A sync, or a run that failed before it reconciled, counted no pages.
    charted = [
        r for r in health.runs[::-1] if r.documents or r.fetched or r.removed or r.paid_requests
    ]
    left_out = (
        Case(entry.outcome.value, entry.url, entry.reason)
        for entry in health.entries
        if fate(entry) in (Fate.LEFT_OUT, Fate.QUEUED)
    )
    removals = (Case(countdown(e, health.site), e.url, e.reason) for e in health.pending)
    changes = recent_changes(corpus.store, health.runs, max_diffs)
    groups = {
        "failures": group_by_reason(_failures(health)),
        "removals": group_by_reason(removals),
        "left_out": group_by_reason(left_out),
    }
    # The search can be narrowed to any list of which the page shows only the start.
    lists = {
        f"{name}/{heading}/{place}": group.urls
        for heading, listed in groups.items()
        for place, group in enumerate(listed)
    } | {
        f"{name}/{listed.run.run_id}/{action}": urls
        for listed in changes
        for action, urls in listed.urls.items()
    }
    return vars(health) | {
        "name": name,
        "unconfirmed": None,
        "entries": None,  # so that only one site's manifest is in memory at a time
        "concerns": concerns(health, corpus.flags),
        "charted": charted,
        "charts": draw_charts(charted),
        "changes": changes,
        **groups,
        "addresses": address_data(health, lists),
    }


def _failures(health: SiteHealth) -> Iterator[Case]:
    for entry in health.entries:
        if fate(entry) is Fate.FAILED:
            yield Case(entry.outcome.value, entry.url, entry.reason, entry.stale)
    for url, reason in health.refused.items():
        yield Case("not indexed", url, Reason(Code.OTHER, reason))
