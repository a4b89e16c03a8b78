"""What a run is asked to do, and the settings that follow from it."""

from pydantic import BaseModel, ConfigDict, Field

from shared.corpus.manifest import load_manifest
from shared.corpus.pause import paused_because
from shared.corpus.reports import Action
from shared.errors import SettingsError, SitekbError
from shared.run.services import Services
from shared.site.config import with_options
from shared.site.scope import Scope
from shared.site.settings import SITE_NAME, FetcherName, Refresh, Site
from shared.store.keys import RUN_ID, SiteKeys


class Request(BaseModel):
    """An execution's input."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    site: str = Field(pattern=f"^{SITE_NAME}$")
    action: Action = "crawl"
    run_id: str | None = Field(None, pattern=f"^{RUN_ID}$")
    dry_run: bool = False
    seed: str | None = None
    fetcher: FetcherName | None = None
    max_pages: int | None = None
    rate: float | None = None
    refresh: Refresh | None = None


def find_site(services: Services, name: str) -> Site | None:
    """Return a site's configured settings or, failing that, those of its last run."""
    if site := services.config().sites.get(name):
        return site
    manifest = load_manifest(services.store, name)
    return manifest.header.site if manifest else None


def settings_for(services: Services, request: Request) -> Site:
    """Return the settings to remember for the site, without the request's one-off options."""
    name = request.site
    site = find_site(services, name)
    if request.seed and not (site and request.seed in site.seeds):
        site = with_options(site or Site(name=name), seeds=(request.seed,))
        for other in services.config().sites.values():
            if other.name != name and other.seeds and Scope(site).overlaps(Scope(other)):
                raise SettingsError(f"{request.seed} overlaps the configured site {other.name}.")
    keys = SiteKeys(name)
    has_files = (any(services.store.keys(prefix)) for prefix in (keys.docs, keys.landing))
    if site is None and request.action != "ingest" and not any(has_files):
        raise SettingsError(f"There is no site named {name} in this corpus or its settings.")
    return site or Site(name=name)


def fetcher_for(services: Services, site: Site) -> FetcherName:
    if site.fetcher:
        return site.fetcher
    return "unlocker" if site.render else "crawl-api" if services.destination else "direct"


def site_for(services: Services, request: Request, settings: Site) -> Site:
    """Return the settings to run with, or refuse before anything is locked or spent."""
    site = with_options(
        settings,
        fetcher=request.fetcher or fetcher_for(services, settings),
        max_pages=request.max_pages,
        rate=request.rate,
        refresh=request.refresh,
    )
    if request.action != "crawl":
        return site
    if not site.seeds:
        raise SettingsError(f"The site {site.name} has no seed: give its address instead.")
    if not request.dry_run and (reason := paused_because(services.store, site.name)):
        raise SitekbError(
            f"The site {site.name} is paused ({reason}): "
            f"`sitekb resume {site.name}` lets it run again."
        )
    if site.fetcher != "direct":
        services.brightdata()
    if site.fetcher == "unlocker" and not services.unlocker_zone:
        raise SettingsError(f"Web Unlocker needs a zone: set {services.zone_setting}.")
    return site
