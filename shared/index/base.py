"""The Index seam: a Bedrock Knowledge Base, or SQLite keyword search."""

from dataclasses import dataclass
from typing import Literal, Protocol

from shared.errors import SitekbError


class Busy(SitekbError):
    """The index cannot do this now, because of another job or a rate limit. Ask again later."""


@dataclass(frozen=True)
class Failure:
    reason: str
    keys: tuple[str, ...] = ()  # the documents that it names, as `docs/<site>/<slug>.md`


@dataclass(frozen=True)
class Job:
    status: Literal["running", "complete", "failed"]
    failures: tuple[Failure, ...] = ()


@dataclass(frozen=True)
class Listed:
    """How the index holds one document."""

    status: Literal["indexed", "pending", "refused"]
    reason: str = ""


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


class Index(Protocol):
    settle_seconds: float  # from a complete job until its documents can be found

    def identity(self) -> str:
        """Name this copy of the corpus. A new name means that every site owes a sync."""

    def start_job(self, site: str, token: str) -> str:
        """Start bringing at least `docs/<site>/` up to date. A repeated token starts nothing."""

    def job(self, job_id: str) -> Job: ...

    def documents(self, site: str) -> dict[str, Listed]:
        """Map the keys of a site's documents that the index knows to their state."""

    def search(self, query: Query) -> list[Hit]: ...
