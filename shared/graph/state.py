"""How far a site's extraction has come. The graph itself is never stored."""

from pydantic import BaseModel

from shared.store import codec
from shared.store.base import Store
from shared.store.keys import SiteKeys


class PageState(BaseModel, defer_build=True):
    version: str
    company: str
    passages: list[str]
    finished_by: str = ""  # the questioner that has a reply for each of them


class Failure(BaseModel, defer_build=True):
    reason: str
    is_error: bool = False  # the service failed, where otherwise the model replied badly


class Attempt(BaseModel, defer_build=True):
    """One run's work. Each passage gets one turn in it."""

    run_id: str = ""
    to_list: list[str] = []  # the pages whose passages have yet to be listed, like the next by key
    to_ask: list[str] = []
    estimate_usd: float = 0
    spent_usd: float = 0
    failures: dict[str, Failure] = {}  # by passage
    errors_in_a_row: int = 0


class ExtractionState(codec.Stored):
    # Newest first. An earlier one's replies serve until the newest has read every passage.
    questioners: list[str] = []
    pages: dict[str, PageState] = {}  # by document key
    unused_since: dict[str, float] = {}  # by reply
    attempt: Attempt = Attempt()  # the latest


def load_state(store: Store, site: str) -> ExtractionState:
    return codec.load_or_new(store, SiteKeys(site).extraction, ExtractionState)


def save_state(store: Store, site: str, state: ExtractionState) -> None:
    codec.save(store, SiteKeys(site).extraction, state)
