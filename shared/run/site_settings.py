"""The settings that follow from a request."""

from shared.corpus.manifest import load_manifest
from shared.corpus.pause import paused_because
from shared.corpus.reports import FETCHING
from shared.errors import SettingsError, SitekbError
from shared.fetch import registry
from shared.run.request import Request
from shared.run.services import Services
from shared.site.config import with_options
from shared.site.scope import Scope
from shared.site.settings import Site
from shared.store.keys import SiteKeys


def find_site(services: Services, name: str) -> Site | None:
    """Return a site's configured settings or, failing that, those of its last run."""
    if site := services.config().sites.get(name):
        return site
    manifest = load_manifest(services.store, name)
    return manifest.header.site if manifest else None


def saved_settings(services: Services, request: Request) -> Site:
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


def effective_settings(services: Services, request: Request, saved: Site) -> Site:
    """Return the settings to run with, or refuse before anything is locked or spent."""
    options = request.model_dump(include={"fetcher", "max_pages", "rate", "refresh"})
    site = with_options(saved, **options)
    kind = registry.chosen_kind(site, services.accounts)
    if request.action in FETCHING:
        if not site.seeds:
            raise SettingsError(f"The site {site.name} has no seed: give its address instead.")
        if not request.dry_run and (reason := paused_because(services.store, site.name)):
            raise SitekbError(
                f"The site {site.name} is paused ({reason}): "
                f"`sitekb resume {site.name}{services.flags}` lets it run again."
            )
        registry.require(kind, services.accounts)
    return with_options(site, fetcher=kind.setting)
