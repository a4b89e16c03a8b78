"""Stacked bars over runs, laid out in percent of the plot. Pure."""

import math
from dataclasses import dataclass

from shared.corpus.reports import Report
from shared.store.keys import run_time

_MIN_SLOTS = 8  # so that a lone run is not drawn as a wall
_BAR_SHARE = 0.7
_OUTLIER = 8  # times the next bar: a first crawl, which would flatten all the others
_LEAST_HEIGHT = 1.5


@dataclass(frozen=True)
class Segment:
    color: str
    y: float
    height: float


@dataclass(frozen=True)
class Bar:
    x: float
    width: float
    segments: list[Segment]
    description: str
    overflow: str  # its total, if it is taller than the plot


@dataclass(frozen=True)
class Chart:
    title: str
    colors: dict[str, str]  # by series
    bars: list[Bar]
    ticks: tuple[str, str, str]  # top, middle and bottom


def draw_charts(runs: list[Report]) -> list[Chart]:
    """Chart runs that are given oldest first."""
    if not runs:
        return []
    return [
        _chart("Pages", {"fresh": "blue", "stale": "amber"}, runs),
        _chart("Changes", {"added": "green", "changed": "blue", "removed": "red"}, runs),
        _chart("Failures", {"not fetched": "red", "unusable": "amber"}, runs),
        _chart("Estimated cost", {"fetching": "violet", "embedding": "green"}, runs, money=True),
    ]


def _value(run: Report, series: str) -> float:
    costs = {"fetching": run.fetching_usd, "embedding": run.embedding_usd}
    pages = {"fresh": run.documents - run.stale, "not fetched": run.failed}
    return float((vars(run) | costs | pages)[series])


def dollars(amount: float) -> str:
    if 0 < amount < 0.00005:
        return "under $0.0001"
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def _chart(title: str, colors: dict[str, str], runs: list[Report], *, money: bool = False) -> Chart:
    show, least = (dollars, 0.0002) if money else ("{:,.0f}".format, 2)
    stacks = [[_value(run, series) for series in colors] for run in runs]
    tallest, second = sorted([0, *map(sum, stacks)], reverse=True)[:2]
    top = _round_up(max(least, second * 1.5 if 0 < second * _OUTLIER < tallest else tallest))
    slot = 100 / max(len(runs), _MIN_SLOTS)
    bars = []
    for place, (run, values) in enumerate(zip(runs, stacks, strict=True)):
        scale, y, segments = 100 / max(top, sum(values)), 100.0, []
        for color, value in zip(colors.values(), values, strict=True):
            if value:
                height = max(value * scale, _LEAST_HEIGHT)
                y -= height
                segments.append(Segment(color, round(y, 2), round(height, 2)))
        parts = ", ".join(f"{show(v)} {series}" for series, v in zip(colors, values, strict=True))
        description = f"{run_time(run.run_id):%Y-%m-%d %H:%M} {run.action}: {parts}"
        x = (place + (1 - _BAR_SHARE) / 2) * slot
        overflow = show(sum(values)) if sum(values) > top else ""
        bars.append(Bar(round(x, 2), round(slot * _BAR_SHARE, 2), segments, description, overflow))
    return Chart(title, colors, bars, (show(top), show(top / 2), show(0)))


def _round_up(value: float) -> float:
    """Return a round number at or above `value` whose half is round too."""
    unit = 10.0 ** math.floor(math.log10(value / 2))
    steps = (
        (2, 4, 6, 8, 10, 12, 16, 20, 40) if unit <= 1 else (2, 2.4, 3, 4, 5, 6, 8, 10, 12, 16, 20)
    )
    return next(step * unit for step in steps if step * unit >= value)
