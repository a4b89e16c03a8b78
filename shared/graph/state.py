"""How far a site's extraction has come. The graph itself is never stored."""

from pydantic import BaseModel

from shared.site.graph import GraphSettings
from shared.site.settings import Config, Site
from shared.store import codec
from shared.store.base import Store
from shared.store.keys import SITES, SiteKeys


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
    put_off: dict[str, int] = {}  # pages with only failed passages left, and how often those failed
    estimate_usd: float = 0
    spent_usd: float = 0
    failures: dict[str, Failure] = {}  # by passage
    errors_in_a_row: int = 0
    useless_in_a_row: int = 0  # calls that gave no list of facts, for whatever reason


class UsedSettings(BaseModel, defer_build=True):
    """Those of an extraction. The manifest's may be older, since `graph build` commits nothing."""

    table: GraphSettings
    graph: bool | tuple[str, ...]
    company: str | None


class ExtractionState(codec.Stored):
    # Newest first. An earlier one's replies serve until the newest has read every passage.
    questioners: list[str] = []
    pages: dict[str, PageState] = {}  # by document key
    unused_since: dict[str, float] = {}  # by reply
    times_failed: dict[str, int] = {}  # by passage, over all runs
    attempt: Attempt = Attempt()  # the latest
    settings: UsedSettings | None = None  # with which that was made

    def passages_of(self, key: str) -> list[str]:
        return self.pages[key].passages if key in self.pages else []


def load_state(store: Store, site: str) -> ExtractionState:
    return codec.load_or_new(store, SiteKeys(site).extraction, ExtractionState)


def graph_settings(store: Store, config: Config) -> GraphSettings:
    """Away from a corpus's sites.toml, its latest extraction's relations and aliases still hold."""
    sites = list(store.folders(SITES))
    if any(site in config.sites for site in sites):
        return config.graph
    states = (load_state(store, site) for site in sites)
    latest = max(states, key=lambda state: state.attempt.run_id, default=None)
    return latest.settings.table if latest and latest.settings else config.graph


def graph_site(store: Store, config: Config, site: Site) -> Site:
    """Likewise for a site's `graph` and `company`."""
    used = None if site.name in config.sites else load_state(store, site.name).settings
    return site.model_copy(update={"graph": used.graph, "company": used.company}) if used else site


def save_state(store: Store, site: str, state: ExtractionState) -> None:
    codec.save(store, SiteKeys(site).extraction, state)
