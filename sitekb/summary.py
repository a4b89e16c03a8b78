"""How a run ended, in a few lines or as JSON."""

import typer

from shared.corpus.reports import Report, read_changes
from sitekb.corpus import Corpus
from sitekb.output import one_line, print_json, say, warn
from sitekb.tidy import tidy_up

EXIT_STATUS = {"ok": 0, "held": 3, "failed": 1}
_COLORS = {"ok": "green", "held": "yellow", "failed": "red"}
_PROBLEMS_SHOWN = 10


def conclude(corpus: Corpus, reports: list[Report], *, as_json: bool, many: bool = False) -> None:
    """Print the reports, and exit with the status of the worst."""
    values = [report.for_display(corpus.flags) for report in reports]
    for report, value in zip(reports, values, strict=True):
        if report.dry_run:
            changes = read_changes(corpus.store, report.site, report.run_id)
            value["plan"] = [
                {"action": c.action, "url": c.url, "reason": str(c.reason)} for c in changes
            ]
            for change in value["plan"]:
                say(one_line("{action} {url} ({reason})".format(**change)), err=as_json)
        print_report(corpus, report, err=as_json)
    if as_json:
        print_json(values if many else values[0])
    if not any(report.dry_run for report in reports):
        tidy_up(corpus)
    statuses = {report.status for report in reports}
    raise typer.Exit(next((EXIT_STATUS[s] for s in ("failed", "held") if s in statuses), 0))


def print_report(corpus: Corpus, report: Report, *, err: bool) -> None:
    if report.status != "failed" or report.fetched or report.sync != "not needed":
        dry = " (dry run: nothing was changed)" if report.dry_run else ""
        headline = f"{report.site}: {report.status} in {report.seconds:g} s{dry}"
        say(headline, color=_COLORS[report.status], bold=True, err=err)
        for label, text in _lines(corpus, report).items():
            if text:
                say(f"  {label:<10}{text}", err=err)

    for problem in report.problems[:_PROBLEMS_SHOWN]:
        warn(problem)
    if (more := len(report.problems) - _PROBLEMS_SHOWN) > 0:
        warn(f"And {more} more, which --json lists.")
    alerts = report.advised_alerts(corpus.flags).values()
    for message in dict.fromkeys(alerts or filter(None, [report.error])):  # a pause raises no alert
        say(one_line(message), color="red", err=True)


def _lines(corpus: Corpus, report: Report) -> dict[str, str]:
    empty = report.rejected - report.noindex - report.unusable
    numbers = dict(report) | {"not_fetched": report.failed, "with_nothing_to_store": empty}

    def counts(*names: str) -> str:
        found = ((numbers[name], name.replace("_", " ")) for name in names)
        return ", ".join(f"{n:,} {label.removesuffix('s' * (n == 1))}" for n, label in found if n)

    if (failed := counts("not_fetched", "unusable")) and not report.dry_run:
        failed += f": `sitekb pages {report.site} --fate failed{corpus.flags}`"
    embedding = f"${report.embedding_usd:.4f} to embed on Bedrock"
    cost = f"about ${report.fetching_usd:.4f} to fetch, and {embedding}"
    cost += f"; ${report.model_usd:.4f} to extract facts" if report.model_usd else ""
    saving = (
        f"--refresh changed skips {report.changed_saves_fetches:,} fetches "
        f"(${report.changed_saves_usd:.4f}) and misses {report.changed_misses:,} changes"
    )
    return {
        "Pages": counts("fetched", "added", "changed", "unchanged", "removed"),
        "Left out": counts(
            "duplicates", "listings", "views", "noindex", "with_nothing_to_store", "gone", "skipped"
        ),
        "Failed": failed,
        "Others": counts("queued"),
        "Corpus": counts("documents", "stale", "pending_removal") or "no documents",
        "Sync": "" if report.dry_run else report.sync,
        "Golden": "" if report.hit_rate is None else f"{report.hit_rate:.0%} found",
        "Cost": cost if report.fetched else "",
        "Saving": saving if report.changed_saves_fetches else "",
    }
