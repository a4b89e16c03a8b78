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


class PutOff(Exception):
    """A request was not sent, because its host has asked for a pause or the step must return."""


@dataclass(frozen=True, slots=True)
class Target:
    """An address to fetch, with the validators of its stored text if it may answer 304."""

    url: str
    etag: str = ""
    last_modified: str = ""
    spelling: str = ""  # the address to request, when it differs from the identity in `url`
    link_text: str = ""  # of a file, for its title
    if_unchanged: Code | None = None  # what a 304 means for a file that gave no text last time

    @property
    def address(self) -> str:
        return self.spelling or self.url


class Progress(BaseModel, defer_build=True):
    """How far a wave has come. It is stored between steps, so it holds no secret or URL list."""

    done: bool = False  # nothing more will land
    rows: int = 0  # rows landed so far, or expected in `landing/` once done
    billed: int = 0  # the most that may have been charged for, with requests under way
    settled: bool = False  # the budget and the report have counted them
    wait_seconds: float = 0  # before the next call
    error: str = ""  # with `done`: why the run must stop fetching, as a sentence
    out_of_money: bool = False  # without `done`: the rest of the wave cannot be paid for
    job: dict[str, Any] = {}  # the fetcher's own state, which nothing else reads

    @property
    def snapshot_id(self) -> str | None:
        """Name the wave's job at a service that works in batches, for display."""
        return self.job.get("snapshot_id") or None


class UnfinishedWave(BaseModel, defer_build=True):
    """A wave that its run left, whose snapshot a later run may still land."""

    wave: int
    fetcher: str
    progress: Progress
    landed_later: bool = False


@dataclass(frozen=True)
class Wave:
    targets: Sequence[Target]
    prefix: str  # landing/<site>/<run>/<wave>/
    save: Callable[[Progress], None]  # stores progress at once, as before a paid request
    out_of_time: Callable[[], bool]  # true when this step must return
    # One request for each target is paid for. This raises that total, and returns what it got.
    reserve: Callable[[int], int] = lambda requests: requests


class Fetcher(Protocol):
    def advance(self, wave: Wave, progress: Progress) -> Progress:
        """Do what can be done now and say how far the wave is.

        The caller stores the result, waits and calls again until it is `done`. After a crash it
        calls again with the last progress that was stored.
        """

    def land_again(self, progress: Progress) -> Progress | None:
        """Rows of a finished wave are missing: return a progress that lands them at no cost."""

    def resume(self, progress: Progress) -> Progress | None:
        """A run has left this wave: return a progress that lands what is paid for, and no more."""

    def cancel(self, progress: Progress) -> None:
        """Stop paid work under way. Never raises."""


def failure(target: Target, code: Code, reason: str) -> Row:
    return {"input": {"url": target.url}, "error": reason, "error_code": code.value}


def not_a_page(target: Target, media_type: str) -> Row:
    row = failure(target, Code.NOT_A_PAGE, f"served as {media_type}, not a page")
    return row | {"media_type": media_type}


def success(target: Target, served: str, **fields: str | bool) -> Row:
    """`served` is empty if the fetcher cannot tell whether it was redirected."""
    return {
        "input": {"url": target.url},
        "url": target.url,
        "final_url": served,
        "timestamp": datetime.now(UTC).isoformat(timespec="seconds"),
        **fields,
    }
