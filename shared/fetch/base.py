"""What every fetcher does: a wave of addresses goes in, and files of records land in the store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import BaseModel

from shared.errors import SitekbError

RECORDS_PER_FILE = 1000


class NotBilled(SitekbError):
    """A paid service did not do the work, and so charges nothing."""


@dataclass(frozen=True, slots=True)
class Target:
    """An address to fetch, with the validators of its stored text if it may answer 304."""

    url: str
    etag: str = ""
    last_modified: str = ""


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
