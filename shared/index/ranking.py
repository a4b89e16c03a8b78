"""Rank the pages of the keyword index for a query.

A score is BM25 divided by the most that the query could reach, so it lies between 0 and 1 and
says how much of the question a passage covers. Words that the corpus lacks count against it.
That makes the scores of different questions comparable, which a floor needs.
"""

import math
import sqlite3

from shared.index.base import Hit, Query
from shared.index.terms import terms

CHUNK_BITS = 24  # a chunk's rowid is its page's id, followed by this many bits for its position
MAX_MATCHED_TERMS = 48

_FTS5_K1 = 1.2
_BM25 = "bm25(chunks, 4.0, 2.0, 0.5)"  # title, headings, body
_BEST_CHUNKS = f"""
    WITH matches (chunk, score) AS MATERIALIZED ({{matches}}),
         totals AS (SELECT chunk, sum(score) AS score FROM matches GROUP BY chunk)
    SELECT chunk, max(score) AS best, source_url, title, site, section
    FROM totals CROSS JOIN pages ON pages.id = chunk >> {CHUNK_BITS}
    WHERE site = coalesce(?, site) AND section = coalesce(?, section) AND scraped_date >= ?
    GROUP BY pages.id ORDER BY best DESC, source_url LIMIT ?
"""


def best_pages(db: sqlite3.Connection, query: Query) -> list[Hit]:
    """Return the best chunk of each of the best pages."""
    factors = _factors(db, terms(query.text))
    if not factors:
        return []
    match = f"SELECT rowid, ? * {_BM25} FROM chunks WHERE chunks MATCH ?"
    rows = db.execute(
        _BEST_CHUNKS.format(matches=" UNION ALL ".join([match] * len(factors))),
        [value for phrase, factor in factors.items() for value in (factor, phrase)]
        + [query.site, query.section, query.changed_since or 0, query.limit],
    )
    return [
        Hit(source_url, title, _text(db, chunk), score, site, section)
        for chunk, score, source_url, title, site, section in rows.fetchall()
    ]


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


def _text(db: sqlite3.Connection, chunk: int) -> str:
    sql = "SELECT coalesce(markdown, body) FROM chunks WHERE rowid = ?"
    return str(db.execute(sql, [chunk]).fetchone()[0])
