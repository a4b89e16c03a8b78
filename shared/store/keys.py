"""Where everything lives in a corpus."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from shared.site.settings import SITE_NAME
from shared.urls import short_hash, slug

SITES = "state/sites/"
CONFIG = "state/config.json"
SIDECAR_SUFFIX = ".metadata.json"

RUN_ID = r"\d{8}T\d{9}-[0-9a-f]{4}"
_RUN_TIME = "%Y%m%dT%H%M%S%f"
_LANDED = re.compile(rf"landing/({SITE_NAME})/(?:({RUN_ID})/(\d+)/)?.*[^/]", re.DOTALL)
_DOCUMENT = re.compile(r"docs/[^/]+/[a-z0-9-]+-[0-9a-f]{16}\.md")


def new_run_id(started: datetime, salt: str) -> str:
    """Return an id that sorts by time, such as `20270104T030000123-9f2c`."""
    return f"{started.astimezone(UTC).strftime(_RUN_TIME)[:-3]}-{salt[:4]}"


def run_time(run_id: str) -> datetime:
    return datetime.strptime(run_id[:18], _RUN_TIME).replace(tzinfo=UTC)


def is_document_key(key: str) -> bool:
    """Tell whether a key is named as sitekb names documents."""
    return bool(_DOCUMENT.fullmatch(key))


@dataclass(frozen=True)
class Landed:
    """What a key under `landing/` says about its file. A loose file belongs to no run."""

    site: str
    run_id: str | None = None
    wave: int = 0

    @staticmethod
    def parse(key: str) -> "Landed | None":
        match = _LANDED.fullmatch(key)
        return Landed(match[1], match[2], int(match[3] or 0)) if match else None


class SiteKeys:
    def __init__(self, site: str) -> None:
        state = f"{SITES}{site}/"
        self.docs = f"docs/{site}/"
        self.landing = f"landing/{site}/"
        self.manifest = f"{state}manifest.jsonl.gz"
        self.lock = f"{state}lock.json"
        self.paused = f"{state}paused"
        self.dispatched = f"{state}dispatched.json"
        self.forgotten = f"{state}forgotten.json"
        self.repair = f"{state}repair"
        self.etags = f"{state}etags.jsonl.gz"
        self.owed = f"{state}owed"
        self.synced = f"{state}synced.json"
        self.robots = f"{state}robots/"
        self.seed_moves = f"{state}seed-moves.json"
        self.login = f"{state}login.json"
        self.versions = f"{state}versions/"
        self.applied = f"{state}applied/"
        self.extraction = f"{state}graph/extraction.json"
        self.replies = f"{state}graph/replies/"
        self.undo = f"{state}undo/"
        self.inbox = f"{state}inbox/"
        self.runs = f"{state}runs/"
        self.reports = f"{state}reports/"

    def document(self, url: str) -> str:
        return f"{self.docs}{slug(url)}.md"

    def undo_manifest(self, run_id: str) -> str:
        """The manifest as it was before that run."""
        return f"{self.undo}{run_id}.jsonl.gz"

    def loose_receipts(self, key: str) -> str:
        """The folder for the receipts of one loose file, one for each content that it has had."""
        return f"{self.inbox}{short_hash(key)}/"

    def report(self, run_id: str) -> str:
        return f"{self.reports}{run_id}.json"


class RunKeys:
    def __init__(self, site: str, run_id: str) -> None:
        keys = SiteKeys(site)
        self.root = f"{keys.runs}{run_id}/"
        self.landing = f"{keys.landing}{run_id}/"
        self.state = f"{self.root}run.json"
        self.changes = f"{self.root}changes.jsonl.gz"
        self.receipts = f"{self.root}receipts/"
        self.scratch = f"{self.root}scratch/"  # deleted when the run ends

    def wave_landing(self, wave: int) -> str:
        return f"{self.landing}{wave}/"

    def wave_receipts(self, wave: int) -> str:
        return f"{self.receipts}{wave}/"

    def targets(self, wave: int) -> str:
        return f"{self.scratch}targets-{wave}.json"

    def frontier(self, wave: int) -> str:
        # Two slots in turn: the next wave's frontier is written before the run moves on to it.
        return f"{self.scratch}frontier-{wave % 2}.json"

    def drafts(self, file_id: str) -> str:
        return f"{self.scratch}drafts/{file_id}.jsonl.gz"
