"""Logs, metrics and alerts. Each carries the site and the run."""

from collections.abc import Mapping
from typing import get_args

from aws_lambda_powertools import Logger
from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

from shared.corpus.reports import Alert, Report
from shared.run.services import Services

logger = Logger(service="sitekb")

_PAGE_COUNTS = ("fetched", "added", "changed", "removed", "rejected", "failed", "stale")


def emit(stack: str, counts: Mapping[str, int], site: str = "", run_id: str = "") -> None:
    """Write metrics for the whole stack, which the alarms watch, and again for the site."""
    stack = stack or "local"
    for dimensions in ({"stack": stack}, *([{"stack": stack, "site": site}] if site else [])):
        metrics = EphemeralMetrics(namespace="sitekb")
        for name, value in dimensions.items():
            metrics.add_dimension(name, value)
        metrics.add_metadata("run", run_id)
        for name, count in counts.items():
            metrics.add_metric(name, MetricUnit.Count, count)
        metrics.flush_metrics()


def announce(services: Services, report: Report) -> None:
    """Publish how a run ended."""
    logger.info("The run ended", report=report.model_dump())
    if report.dry_run:
        return
    counts = {alert: int(alert in report.alerts) for alert in get_args(Alert)}
    counts |= {f"Pages{name.title()}": getattr(report, name) for name in _PAGE_COUNTS}
    emit(services.stack, counts, report.site, report.run_id)
    if report.alerts:
        alerts = dict.fromkeys(report.advised_alerts(services.flags).values())
        place = f"Stack {services.stack}, site {report.site}, run {report.run_id or 'not started'}."
        message = "\n\n".join([*alerts, *report.problems[:10], place])
        services.notify(f"sitekb: {report.site} needs attention", message)
