"""What the steps need from the place where they run, and that place on a laptop."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from shared.corpus.budget import Budget
from shared.errors import SettingsError
from shared.index.base import Index
from shared.index.keyword import KeywordIndex
from shared.site.settings import Config
from shared.store.base import Store
from shared.store.folder import FolderStore

if TYPE_CHECKING:
    from shared.fetch.brightdata.client import BrightData
    from shared.fetch.brightdata.crawl_api import Destination

DEFAULT_POLL_SECONDS = 10.0
_MAX_BACKOFF = 30  # times the first wait


@dataclass(frozen=True)
class Services:
    store: Store
    index: Index
    config: Callable[[], Config]
    brightdata: Callable[[], "BrightData"]
    unlocker_zone: str = ""
    poll_seconds: float = DEFAULT_POLL_SECONDS
    # In a stack, S3 calls the normalizer and expires `landing/`, and every step has a time limit.
    hosted: bool = False
    destination: "Destination | None" = None
    # A stack asks whether a lock's holder is alive. On a laptop, only a dead one lets another in.
    exclusively: Callable[[str], AbstractContextManager[object]] = nullcontext
    is_running: Callable[[str], bool] = lambda owner: False
    preflight: Callable[[], None] = lambda: None  # free checks before the first paid fetch
    on_progress: Callable[[str, int, int], None] = lambda activity, done, total: None
    now: Callable[[], datetime] = lambda: datetime.now(UTC)

    @property
    def zone_setting(self) -> str:
        return "the stack's UnlockerZone" if self.hosted else "BRIGHTDATA_UNLOCKER_ZONE"

    def budget(self) -> Budget:
        return Budget(self.store, self.config().monthly_budget_usd, self.now())

    def backoff(self, polls: int) -> float:
        return self.poll_seconds * min(1.5 ** min(polls, _MAX_BACKOFF), _MAX_BACKOFF)


def local_services(data: Path, config: Callable[[], Config]) -> Services:
    store = FolderStore(data)
    zones = [os.environ.get(f"BRIGHTDATA_{kind}_ZONE", "").strip() for kind in ("UNLOCKER", "SERP")]
    return Services(
        store=store,
        index=KeywordIndex(store),
        config=config,
        exclusively=store.exclusively,
        brightdata=cache(lambda: connect_brightdata(token_from_environment(), *zones)),
        unlocker_zone=zones[0],
        poll_seconds=poll_seconds_from_environment(),
    )


def token_from_environment() -> str:
    if token := os.environ.get("BRIGHTDATA_TOKEN", "").strip():
        return token
    raise SettingsError("This needs a Bright Data API token: set BRIGHTDATA_TOKEN.")


def connect_brightdata(token: str, unlocker_zone: str = "", serp_zone: str = "") -> "BrightData":
    from shared.fetch.brightdata.client import DEFAULT_API_URL, BrightData  # slow to import

    api_url = os.environ.get("BRIGHTDATA_API_URL") or DEFAULT_API_URL
    return BrightData(token, api_url, unlocker_zone=unlocker_zone, serp_zone=serp_zone)


def poll_seconds_from_environment() -> float:
    text = os.environ.get("SITEKB_POLL_SECONDS") or str(DEFAULT_POLL_SECONDS)
    try:
        if 0 <= (seconds := float(text)) <= 3600:
            return seconds
    except ValueError:
        pass
    raise SettingsError(f"SITEKB_POLL_SECONDS must be a number from 0 to 3600, not {text!r}.")
