"""The settings that follow from a request."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from shared.codes import Code
from shared.corpus.manifest import load_manifest
from shared.corpus.pause import paused_because
from shared.corpus.peek import peek
from shared.corpus.reports import FETCHING, recent_reports
from shared.errors import SettingsError, SitekbError
from shared.fetch import choosing
from shared.fetch.login import Login
from shared.reconcile.recover import recover
from shared.run.request import Request
from shared.run.services import Services
from shared.site.config import with_options, with_seed
from shared.site.period import schedule_period
from shared.site.scope import Scope
from shared.site.settings import Site
from shared.store.base import Store
from shared.store.codec import Damaged
from shared.store.keys import SITES, SiteKeys, is_document_key
from shared.urls import default_site_name


def find_site(services: Services, name: str) -> Site | None:
    """Return a site's configured settings or, failing that, those of its last run."""
    if site := services.config().sites.get(name):
        return site
    manifest = load_manifest(services.store, name)
    return manifest.header.site if manifest else None


def crawled_sites(services: Services) -> Iterator[tuple[Site, Scope]]:
    """Yield each configured or stored site that has seeds, with the places that they lead to."""
    configured = services.config().sites
    for name in dict.fromkeys([*configured, *services.store.folders(SITES)]):
        header = None
        with suppress(Damaged):  # one site's damage must not stop another
            header = manifest.header if (manifest := peek(services.store, name)) else None
        if (site := configured.get(name) or (header and header.site)) and site.seeds:
            yield site, Scope(site, header.seeds_for(site) if header else None)


def site_with_login(services: Services, url: str) -> Site | None:
    """Return the site whose login keeps an address from vendors: in its scope, or on its hosts."""
    near = [(site, scope) for site, scope in crawled_sites(services) if scope.is_near(url)]
    owners = [site for site, scope in near if not scope.refusal(url)]
    return next((site for site in owners or (site for site, _ in near) if site.has_login), None)


def with_period(services: Services, site: Site) -> Site:
    """Fill in `every` for a site that is on the stack's schedule."""
    if site.every or not site.seeds or site.name not in services.config().sites:
        return site
    return site.model_copy(update={"every": schedule_period(services.schedule)})


def has_documents(store: Store, name: str) -> bool:
    return any(map(is_document_key, store.keys(SiteKeys(name).docs)))


def is_retired(store: Store, name: str) -> bool:
    reason = paused_because(store, name)
    return reason is not None and reason.code is Code.RETIRED


def configured_in(services: Services, name: str) -> str:
    return services.settings_source if name in services.config().sites else ""


def dropped_after(services: Services, name: str, now: datetime) -> str | None:
    """If a site was configured for its last run and is no longer, return that run's id."""
    if name in services.config().sites:
        return None
    runs = recent_reports(services.store, name, now)
    if not (last := next((run for run in runs if run.action in ("crawl", "ingest")), None)):
        return None
    if last.configured_in is None:  # only settings give a site more than its seeds
        site = find_site(services, name) if services.settings_source else None
        return last.run_id if site and site != Site(name=name, seeds=site.seeds) else None
    # With no settings at hand, their file may just not have been named this time.
    is_gone = last.configured_in and (
        services.settings_source or not Path(last.configured_in).exists()
    )
    return last.run_id if is_gone else None


def saved_settings(services: Services, request: Request) -> Site:
    """Return the settings to remember for the site, without the request's one-off options."""
    name, seed = request.site, request.seed
    site = find_site(services, name)
    is_new_place = False
    if seed and not (site and seed in site.seeds):
        is_new_place = not site or default_site_name(seed) not in map(default_site_name, site.seeds)
        site = with_seed(site or Site(name=name), seed)
        if is_new_place:
            _refuse_page_as_seed(services, site)
    # Sites that already overlap go on running, and settings are checked when they are read.
    if seed and site and (is_new_place or not has_documents(services.store, name)):
        _refuse_overlap(services, site)
    keys = SiteKeys(name)
    has_files = (any(services.store.keys(prefix)) for prefix in (keys.docs, keys.landing))
    if site is None and request.action != "ingest" and not any(has_files):
        raise SettingsError(f"There is no site named {name} in this corpus or its settings.")
    site = site or Site(name=name)
    if request.include or request.exclude:
        _refuse_removal_by_patterns(services, request, site)
    return site


def _with_patterns(site: Site, request: Request) -> Site:
    include, exclude = request.include or site.include, (*site.exclude, *request.exclude)
    return with_options(site, include=include, exclude=exclude)


def _refuse_removal_by_patterns(services: Services, request: Request, site: Site) -> None:
    """Patterns that last for one run must remove no document, in that run or in the next."""
    if request.include and site.include:
        raise SettingsError(
            f"{site.name} has `include` patterns of its own, and its next run would remove what "
            "--include added. Change them in sites.toml, or narrow this run with --exclude."
        )
    if request.dry_run:  # it shows what the patterns would do as settings
        return
    store = services.store
    manifest = load_manifest(store, site.name) or recover(store, site, keep=False)
    seeds = manifest.header.seeds_for(site)
    usual, narrowed = Scope(site, seeds), Scope(_with_patterns(site, request), seeds)
    lost = [u for u, _ in manifest.documents() if narrowed.refusal(u) and not usual.refusal(u)]
    if lost:
        raise SettingsError(
            f"These patterns would remove {len(lost):,} of the documents of {site.name}, such as "
            f"{lost[0]}, until its next run. --dry-run lists them. To leave them out for good, "
            "put the patterns in sites.toml, which `sitekb init URL` starts."
        )


def _refuse_page_as_seed(services: Services, reseeded: Site) -> None:
    """A site may grow or move to another host. One of its own pages must not become all of it."""
    name, (seed,), scope = reseeded.name, reseeded.seeds, Scope(reseeded)
    manifest = load_manifest(services.store, name)
    documents = [url for url, _ in manifest.documents()] if manifest else []
    old = services.config().sites.get(name) or (documents and manifest and manifest.header.site)
    if not old:
        return
    # Where its seeds have led may become its seed, if that lies outside of them.
    others = [each for each in (manifest.header.seeds_for(old) if manifest else ()) if each != seed]
    is_its_page = old.seeds and not Scope(old, [*old.seeds, *others]).page_refusal(seed)
    lost = sum(scope.is_near(url) and scope.refusal(url) is not None for url in documents)
    if is_its_page or 2 * lost > len(documents):
        raise SettingsError(
            f"As the seed of {name}, {seed} would replace the site's other pages. "
            f"{_refresh_advice(services, seed)} To change the seeds, use sites.toml."
        )


def _refuse_overlap(services: Services, site: Site) -> None:
    store, seed = services.store, site.seeds[0]
    for other, scope in crawled_sites(services):
        if other.name == site.name or not Scope(site).overlaps(scope):
            continue
        is_configured = other.name in services.config().sites
        if is_retired(store, other.name) or not (is_configured or has_documents(store, other.name)):
            continue
        advice = f"To replace that site, first `sitekb retire {other.name} --yes{services.flags}`."
        raise SettingsError(
            f"{seed} overlaps the {'configured ' * is_configured}site {other.name}, so pages would "
            f"be stored twice. {advice if scope.refusal(seed) else _refresh_advice(services, seed)}"
        )


def _refresh_advice(services: Services, url: str) -> str:
    return f"To fetch just that page: `sitekb refresh {shlex.quote(url)}{services.flags}`."


def effective_settings(services: Services, request: Request, saved: Site) -> Site:
    """Return the settings to run with, or refuse before anything is locked or spent."""
    options = request.model_dump(include={"fetcher", "max_pages", "rate", "refresh"})
    site = with_options(_with_patterns(with_period(services, saved), request), **options)
    kind = choosing.chosen_kind(site, services.accounts)
    if request.action in FETCHING:
        if not site.seeds:
            raise SettingsError(f"The site {site.name} has no seed: give its address instead.")
        if not request.dry_run and (reason := paused_because(services.store, site.name)):
            raise SitekbError(
                f"The site {site.name} is paused ({reason}): "
                f"`sitekb resume {site.name}{services.flags}` lets it run again."
            )
        choosing.require(kind, services.accounts)
        Login.of(site, services.accounts.secrets)
    return with_options(site, fetcher=kind.setting)
