"""The state that the Crawl API fetcher keeps between calls."""

from typing import Literal

from pydantic import BaseModel

Stage = Literal["trigger", "find", "collect", "deliver", "await", "download"]


class CrawlJob(BaseModel, defer_build=True):
    """Where a wave stands with the Crawl API."""

    stage: Stage = "trigger"
    waits: int = 0  # in this stage
    failures: int = 0  # in a row
    throttles: int = 0  # 429s in a row

    triggers: int = 0  # whose reply was lost
    refused: dict[int, str] = {}  # why Bright Data would not take the target at this position
    # Stored before a trigger, to tell its snapshot from all others if the reply is lost.
    inputs_hash: str = ""
    not_before: float = 0  # by Bright Data's clock
    older_snapshots: list[str] = []

    snapshot_id: str = ""
    snapshot_rows: int | None = None
    has_failed: bool = False  # the snapshot, for good
    delivery_id: str = ""
    parts: int | None = None  # 0 to download it whole
    parts_landed: int = 0
    rows_landed: int = 0
    landing_again: bool = False
