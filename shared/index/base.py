"""What can be searched: a Bedrock Knowledge Base, or a local index."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

Value = str | int | float | bool

_ALWAYS_TEXT = ("source_url", "title", "section", "site")


@dataclass(frozen=True)
class Query:
    text: str
    limit: int = 5
    site: str | None = None
    section: str | None = None
    changed_since: int | None = None  # YYYYMMDD, like the next
    published_since: int | None = None
    # From the name of a sidecar's attribute to the values, as typed, of which it must have one.
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    rerank: bool = False

    def equal_to(self) -> list[tuple[str, list[Value]]]:
        """Return each attribute that is filtered by, with the values that pass."""
        named = (("site", self.site), ("section", self.section))
        typed = [*((name, [text]) for name, text in named if text), *self.where.items()]
        return [
            (name, [value for text in texts for value in _readings(name, text)])
            for name, texts in typed
        ]

    def at_least(self) -> list[tuple[str, int]]:
        days = (("scraped_date", self.changed_since), ("published_date", self.published_since))
        return [(name, day) for name, day in days if day]

    def unfiltered(self) -> "Query":
        """Keep only what a floor depends on."""
        return Query(self.text, self.limit, self.site, rerank=self.rerank)


def _readings(name: str, text: str) -> list[Value]:
    """`version=2` does not say whether the sidecars hold a text or a number, so it means either."""
    if name in _ALWAYS_TEXT:
        return [text]
    if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]{1,15})?", text):
        return [text, float(text) if "." in text else int(text)]
    return [text, text.lower() == "true"] if text.lower() in ("true", "false") else [text]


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

    def search(self, query: Query) -> list[Hit]:
        """Return the best passage of each of the best pages."""

    def passages(self, query: Query) -> list[Hit]:
        """Return the best passages, of which several may come from one page."""
