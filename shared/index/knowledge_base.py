"""What a sync asks of a Knowledge Base, and what it hears back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Protocol

DOCUMENTS_PER_PAGE = 100  # botocore allows 1,000, which the service has been seen to refuse
DOCUMENTS_PER_LOOKUP = 10


@dataclass(frozen=True)
class Failure:
    reason: str
    keys: tuple[str, ...] = ()  # the documents that it names, as `docs/<site>/<slug>.md`


@dataclass(frozen=True)
class Job:
    status: Literal["running", "complete", "failed"]
    failures: tuple[Failure, ...] = ()
    started: datetime | None = field(default=None, compare=False)
    # Of every site's documents:
    scanned: int = field(default=0, compare=False)
    modified: int = field(default=0, compare=False)


@dataclass(frozen=True, slots=True)
class Listed:
    """How the index holds one document."""

    status: Literal["indexed", "pending", "refused"]
    reason: str = ""
    updated: datetime | None = field(default=None, compare=False)


Documents = dict[str, Listed]  # by key, without those that the index does not hold


class KnowledgeBase(Protocol):
    def identity(self) -> str: ...

    def start_job(self, site: str, token: str) -> str:
        """Start bringing at least `docs/<site>/` up to date. A repeated token starts nothing."""

    def job(self, job_id: str) -> Job: ...

    def list_page(self, cursor: str) -> tuple[Documents, str]:
        """Return one page of all sites' documents, and the next one's cursor, if there is one."""

    def look_up(self, keys: Sequence[str]) -> Documents:
        """Ask about at most DOCUMENTS_PER_LOOKUP documents."""

    def written_at(self, site: str) -> dict[str, datetime]:
        """Return when each of the site's files was last written."""
