"""Rank passages by their words and their meaning together. This needs the extra `hybrid`.

A page's score is a weighted sum of its best keyword score and its best cosine. Unlike a fusion of
ranks, a sum can be compared between questions, which a floor needs.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from shared.index.ranking import CHUNK_BITS, IndexedPage, Scores
from shared.index.vectors import NUMBER_TYPE, Embedded

MEANING_WEIGHT = 0.3

Numbers = NDArray[np.float32]
Positions = NDArray[np.intp]


class Passages:
    """Every passage of the keyword index, in the order of its rowids, with its vector if any."""

    def __init__(self, rows: list[IndexedPage], embedded: Iterable[Embedded], width: int) -> None:
        self._pages = np.array([row.id for row in rows], np.int64)
        self._counts = np.array([row.chunk_count for row in rows], np.int64)
        self._starts = self._counts.cumsum() - self._counts
        self._page_of = np.arange(len(rows)).repeat(self._counts)
        positions = np.arange(len(self._page_of)) - self._starts[self._page_of]
        self._rowids = (self._pages[self._page_of] << CHUNK_BITS) + positions

        self._vectors = np.zeros((len(self._rowids), width), np.float32)
        self._has_vector = np.zeros(len(self._rowids), bool)
        waiting = {(row.key, row.version): number for number, row in enumerate(rows)}
        for key, version, vectors in embedded:
            number = waiting.pop((key, version), None)
            if number is not None and len(vectors) == self._counts[number]:
                span = slice(self._starts[number], self._starts[number] + len(vectors))
                self._vectors[span] = np.frombuffer(b"".join(vectors), NUMBER_TYPE).reshape(
                    -1, width
                )
                self._has_vector[span] = True
        self.pages_waiting = len(waiting)  # for a sync to embed them

    def rank(
        self,
        matches: Scores,
        question: Numbers,
        pages: list[int] | None,
        limit: int,
        *,
        whole: bool,
    ) -> Scores | None:
        """Return the best passages of `pages`, or with `whole` only the best one of each.

        Return None if the page that matches best has no vectors, as its language is then likely
        the question's, and keywords rank better alone.
        """
        words = np.zeros(len(self._rowids), np.float32)
        if matches:
            rowids, values = zip(*matches, strict=True)
            words[np.searchsorted(self._rowids, rowids)] = values
        is_allowed = True if pages is None else np.isin(self._pages, pages)[self._page_of]
        words *= is_allowed
        if not len(words) or (words.any() and not self._has_vector[words.argmax()]):
            return None
        cosines = np.einsum("ij,j", self._vectors, question)  # `@` leaves threads spinning
        meaning = np.where(self._has_vector, cosines, words) * is_allowed

        own = _weighted(words, meaning)
        under_best = self._page_best(own) - own
        scores = _weighted(self._page_best(words), self._page_best(meaning)) - under_best
        order = np.flatnonzero(scores > 0)
        if whole:
            order = order[under_best[order] == 0]
            order = order[np.unique(self._page_of[order], return_index=True)[1]]  # of equals, one
        order = order[np.argsort(-scores[order], kind="stable")]
        placed = self._placed(order, self._page_best(words) if whole else words)[:limit]
        # A score stays with its place, so that scores still descend.
        return list(zip(self._rowids[placed].tolist(), scores[order[:limit]].tolist(), strict=True))

    def _placed(self, order: Positions, words: Numbers) -> Positions:
        """Give what has no vector the place that keywords give it. The rest keep their order."""
        if self._has_vector[order].all():
            return order
        placed = order[np.argsort(-words[order], kind="stable")]
        placed[self._has_vector[placed]] = order[self._has_vector[order]]
        return placed

    def _page_best(self, values: Numbers) -> Numbers:
        """Give each passage the highest value on its page."""
        best: Numbers = np.maximum.reduceat(values, self._starts)[self._page_of]
        return best


def _weighted(words: Numbers, meaning: Numbers) -> Numbers:
    return (1 - MEANING_WEIGHT) * words + MEANING_WEIGHT * meaning
