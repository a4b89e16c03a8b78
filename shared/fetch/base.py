"""What every fetcher does: a wave of addresses goes in, and files of records land in the store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Protocol

from pydantic import BaseModel

from shared.codes import Code
from shared.errors import SitekbError

RECORDS_PER_FILE = 1000

Row = dict[str, Any]  # one line of a landed file, in the Crawl API's format


class NotBilled(SitekbError):
    """A paid service did not do the work, and so charges nothing."""


@dataclass(frozen=True, slots=True)
class Target:
    """An address to fetch, with the validators of its stored text if it may answer 304."""

    url: str
    etag: str = ""
    last_modified: str = ""
    spelling: str = ""  # the address to request, if that is not the identity in `url`


class Progress(BaseModel, defer_build=True):
    """How far a wave has come. It is stored between steps, so it holds no secret or URL list."""

    done: bool = False  # nothing more will land
    rows: int = 0  # rows landed so far, or expected in `landing/` once done
    billed: int = 0  # of those, the rows that are charged for
    settled: bool = False  # the budget and the report have counted them
    wait_seconds: float = 0  # before the next call
    error: str = ""  # with `done`: why the run must stop fetching, as a sentence
    job: dict[str, Any] = {}  # the fetcher's own state, which nothing else reads


@dataclass(frozen=True)
class Wave:
    targets: Sequence[Target]
    prefix: str  # landing/<site>/<run>/<wave>/
    save: Callable[[Progress], None]  # stores progress at once, as before a paid request
    out_of_time: Callable[[], bool]  # true when this step must return


class Fetcher(Protocol):
    def advance(self, wave: Wave, progress: Progress) -> Progress:
        """Do what can be done now and say how far the wave is.

        The caller stores the result, waits and calls again until it is `done`. After a crash it
        calls again with the last progress that was stored.
        """

    def land_again(self, progress: Progress) -> Progress | None:
        """Rows of a finished wave are missing: return a progress that lands them at no cost."""

    def cancel(self, progress: Progress) -> int:
        """Stop paid work under way, and return the most that may be billed. Never raises."""


def failure(target: Target, code: Code, reason: str) -> Row:
    return {"input": {"url": target.url}, "error": reason, "error_code": code.value}


def success(target: Target, served: str, **fields: str | bool) -> Row:
    """`served` is empty if the fetcher cannot tell whether it was redirected."""
    return {
        "input": {"url": target.url},
        "url": target.url,
        "final_url": served,
        "timestamp": datetime.now(UTC).isoformat(timespec="seconds"),
        **fields,
    }
