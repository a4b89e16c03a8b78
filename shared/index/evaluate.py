"""Measure an index against a golden set, and find the score below which it has no answer."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from statistics import fmean

from pydantic import BaseModel, ValidationError

from shared.index.base import Index, Query
from shared.site.settings import Question
from shared.store.base import Store
from shared.urls import identity

_FLOORS = "state/floors/"


class Found(BaseModel, frozen=True, defer_build=True):
    source_url: str
    title: str
    score: float


class Miss(BaseModel, frozen=True, defer_build=True):
    question: str
    expect: tuple[str, ...]
    got: tuple[Found, ...]


class Band(BaseModel, frozen=True, defer_build=True):
    """The scores between which a floor separates answered from unanswerable questions, if any."""

    highest_unanswerable: float | None  # of the best scores of questions with no expected page
    lowest_answered: float | None  # of the best scores of questions that found their page


class Errors(BaseModel, frozen=True, defer_build=True):
    """How many questions a floor misjudges."""

    unanswerable_let_through: int
    answered_turned_away: int  # of the questions that found their page


class Evaluation(BaseModel, frozen=True, defer_build=True):
    k: int
    site: str | None
    rerank: bool
    answerable: int
    unanswerable: int
    hit_rate: float | None  # None, like `mrr`, if no question expects a page
    mrr: float | None
    misses: tuple[Miss, ...]
    band: Band
    floor: float | None  # None if every question expects a page, or nothing was found at all
    floor_errors: Errors | None

    def falls_under(self, min_hit_rate: float) -> bool:
        return self.hit_rate is not None and self.hit_rate < min_hit_rate


class _Floor(BaseModel, defer_build=True):
    index: str
    site: str | None
    rerank: bool
    score: float


def evaluate(
    index: Index,
    questions: Sequence[Question],
    *,
    k: int,
    resolve: Callable[[str], str],
    site: str | None = None,
    rerank: bool = False,
) -> Evaluation:
    """Ask every question. `resolve` maps a duplicate or a redirect to its stored page's address."""

    def page(url: str) -> str:
        return resolve(identity(url) or url)

    reciprocal_ranks, misses, answered, unanswerable = [], [], [], []
    for question in questions:
        found: dict[str, Found] = {}
        for hit in index.search(Query(question.question, limit=k, site=site, rerank=rerank)):
            entry = Found(source_url=hit.source_url, title=hit.title, score=hit.score)
            found.setdefault(page(hit.source_url), entry)
        best = max((entry.score for entry in found.values()), default=0.0)
        if not question.expect:
            unanswerable.append(best)
            continue
        expected = {page(url) for url in question.expect}
        rank = next((rank for rank, url in enumerate(found, 1) if url in expected), None)
        reciprocal_ranks.append(1 / rank if rank else 0.0)
        if rank:
            answered.append(best)
        else:
            got = tuple(found.values())
            misses.append(Miss(question=question.question, expect=question.expect, got=got))
    floor = choose_floor(answered, unanswerable)
    return Evaluation(
        k=k,
        site=site,
        rerank=rerank,
        answerable=len(reciprocal_ranks),
        unanswerable=len(unanswerable),
        hit_rate=len(answered) / len(reciprocal_ranks) if reciprocal_ranks else None,
        mrr=fmean(reciprocal_ranks) if reciprocal_ranks else None,
        misses=tuple(misses),
        band=Band(
            highest_unanswerable=max(unanswerable, default=None),
            lowest_answered=min(answered, default=None),
        ),
        floor=floor,
        floor_errors=None if floor is None else _errors(floor, answered, unanswerable),
    )


def choose_floor(answered: Sequence[float], unanswerable: Sequence[float]) -> float | None:
    """Return the score with the least sum of the two rates of error.

    Rates and not counts, because a golden set has few unanswerable questions and users have many.
    Among equals the lowest wins, because a question under the floor may be sent outside.
    """
    if not unanswerable or not any((*answered, *unanswerable)):
        return None
    scores = sorted({*answered, *unanswerable})
    candidates = [fmean(pair) for pair in pairwise(scores)] + [math.nextafter(scores[-1], math.inf)]

    def weighed(floor: float) -> int:
        errors = _errors(floor, answered, unanswerable)
        let_through = errors.unanswerable_let_through * max(len(answered), 1)
        return let_through + errors.answered_turned_away * len(unanswerable)

    return min([scores[0], *candidates], key=weighed)


def _errors(floor: float, answered: Sequence[float], unanswerable: Sequence[float]) -> Errors:
    return Errors(
        unanswerable_let_through=sum(score >= floor for score in unanswerable),
        answered_turned_away=sum(score < floor for score in answered),
    )


def save_floor(store: Store, index: Index, evaluation: Evaluation) -> None:
    """Remember the evaluation's floor. One that found none leaves the earlier floor in place."""
    if evaluation.floor is None:
        return
    site, rerank = evaluation.site, evaluation.rerank
    floor = _Floor(index=index.identity(), site=site, rerank=rerank, score=evaluation.floor)
    key = f"{_FLOORS}{'reranked' if rerank else 'plain'}{f'-{site}' if site else ''}.json"
    store.put(key, floor.model_dump_json().encode())


def load_floor(
    store: Store, index: Index, *, site: str | None = None, rerank: bool = False
) -> float | None:
    """Return the site's floor, or else the whole corpus's, or else the lowest of any site.

    Scores of another index, or of the other kind, are on another scale: their floors never count.
    """
    name, floors = index.identity(), {}
    for key in store.keys(_FLOORS):
        with suppress(ValidationError):  # the next evaluation replaces it
            floor = _Floor.model_validate_json(store.get(key) or b"")
            if (floor.index, floor.rerank) == (name, rerank):
                floors[floor.site] = floor.score
    return floors.get(site, floors.get(None, min(floors.values(), default=None)))
