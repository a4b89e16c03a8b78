"""What can be searched: a Bedrock Knowledge Base, or SQLite keyword search."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Query:
    text: str
    limit: int = 5
    site: str | None = None
    section: str | None = None
    changed_since: int | None = None  # YYYYMMDD
    rerank: bool = False


@dataclass(frozen=True)
class Hit:
    source_url: str
    title: str
    text: str
    score: float
    site: str = ""
    section: str = ""
    live: bool = False  # from the open web, not from the corpus
    # An index knows neither of these: `sitekb/hits.py` reads them from the manifest.
    last_confirmed: str | None = None  # ISO 8601
    stale: bool = False


class Index(Protocol):
    lag_seconds: float  # from the end of a sync until its documents can be found

    def identity(self) -> str:
        """Name this copy of the index. Scores are comparable only within one."""

    def search(self, query: Query) -> list[Hit]: ...
