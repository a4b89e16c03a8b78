"""Rank the passages of the keyword index for a query.

A score is BM25 divided by the most that the query could reach, so it lies between 0 and 1 and
says how much of the question a passage covers. Words that the corpus lacks count against it.
That makes the scores of different questions comparable, which a floor needs.
"""

import json
import math
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from shared.index.base import Hit, Query
from shared.index.terms import terms

CHUNK_BITS = 24  # a chunk's rowid is its page's id, followed by this many bits for its position
MAX_MATCHED_TERMS = 48

_FTS5_K1 = 1.2
_BM25 = "bm25(chunks, 4.0, 2.0, 0.5)"  # title, headings, body
_TOTALS = """
    WITH matches (chunk, score) AS MATERIALIZED ({matches}),
         totals AS (SELECT chunk, sum(score) AS score FROM matches GROUP BY chunk)
"""
_JOINED = f"totals CROSS JOIN pages ON pages.id = chunk >> {CHUNK_BITS}"

Scores = list[tuple[int, float]]  # by a chunk's rowid


class IndexedPage(NamedTuple):
    key: str
    version: str
    id: int
    chunk_count: int


def indexed_pages(db: sqlite3.Connection) -> list[IndexedPage]:
    rows = db.execute(
        "SELECT 'docs/' || site || '/' || name, stamp, id, chunk_count FROM pages"
        " WHERE chunk_count ORDER BY id"
    )
    return list(map(IndexedPage._make, rows))


def best_pages(db: sqlite3.Connection, query: Query) -> list[Hit]:
    """Return the best chunk of each of the best pages."""
    return hits(db, _best(db, query, one_for_each="pages.id"))


def best_passages(db: sqlite3.Connection, query: Query) -> list[Hit]:
    return hits(db, _best(db, query, one_for_each="chunk"))


def all_scores(db: sqlite3.Connection, text: str) -> Scores:
    return _select(db, text, "SELECT chunk, score FROM totals", [])


def page_filter(query: Query) -> tuple[str, list[object]]:
    """Return SQL that selects the ids of the pages which pass the filters, and its values."""
    conditions, values = ["true"], list[object]()
    for name, wanted in query.equal_to():
        marks = ", ".join("?" * len(wanted))
        # json_each gives a list's members, or else the one value.
        conditions.append(
            f"EXISTS (SELECT 1 FROM json_each(attributes, ?) WHERE value IN ({marks}))"
        )
        values += [f'$."{name}"', *wanted]
    for name, least in query.at_least():
        conditions.append("CAST(json_extract(attributes, ?) AS INTEGER) >= ?")
        values += [f"$.{name}", least]
    return f"SELECT id FROM pages WHERE {' AND '.join(conditions)}", values


def hits(db: sqlite3.Connection, scores: Iterable[tuple[int, float]]) -> list[Hit]:
    found = []
    for chunk, score in scores:
        text, site, attributes = db.execute(
            "SELECT coalesce(markdown, body), site, attributes FROM chunks, pages"
            " WHERE chunks.rowid = ? AND pages.id = ?",
            [chunk, chunk >> CHUNK_BITS],
        ).fetchone()
        page = json.loads(attributes)
        found.append(Hit(page["source_url"], page["title"], text, score, site, page["section"]))
    return found


def _best(db: sqlite3.Connection, query: Query, one_for_each: str) -> Scores:
    allowed, values = page_filter(query)
    sql = (
        f"SELECT chunk, max(score) AS best FROM {_JOINED}"
        f" {f'WHERE pages.id IN ({allowed})' if values else ''}"
        f" GROUP BY {one_for_each} ORDER BY best DESC, name LIMIT ?"
    )
    return _select(db, query.text, sql, [*values, query.limit])


def _select(db: sqlite3.Connection, text: str, sql: str, values: list[object]) -> Scores:
    """Run SQL that reads `totals`, which has the score of each chunk that matches."""
    factors = _factors(db, terms(text))
    if not factors:
        return []
    match = f"SELECT rowid, ? * {_BM25} FROM chunks WHERE chunks MATCH ?"
    totals = _TOTALS.format(matches=" UNION ALL ".join([match] * len(factors)))
    matched = [value for phrase, factor in factors.items() for value in (factor, phrase)]
    return db.execute(totals + sql, matched + values).fetchall()


def _factors(db: sqlite3.Connection, weights: dict[str, float]) -> dict[str, float]:
    """Map the phrases worth matching to what turns their `bm25()` into their part of a score."""
    (total,) = db.execute("SELECT total(chunk_count) FROM pages").fetchone()
    counts, worth = {}, {}
    for term, weight in weights.items():
        phrase = f'"{term}"'
        (counts[phrase],) = db.execute("SELECT count(*) FROM chunks(?)", [phrase]).fetchone()
        worth[phrase] = weight * math.log(1 + _odds(counts[phrase], total))
    ceiling = sum(worth.values()) * (_FTS5_K1 + 1)
    present = sorted(filter(counts.get, worth), key=lambda phrase: -worth[phrase])
    # FTS5's own measure of rarity is all but zero for a word in half of the chunks, which in a
    # small corpus is most words. It is divided out here, and `worth` takes its place.
    return {
        phrase: -worth[phrase] / ceiling / _fts5_rarity(counts[phrase], total)
        for phrase in present[:MAX_MATCHED_TERMS]
    }


def _odds(count: int, total: float) -> float:
    return (total - count + 0.5) / (count + 0.5)


def _fts5_rarity(count: int, total: float) -> float:
    rarity = math.log(_odds(count, total))
    return rarity if rarity > 0 else 1e-6
