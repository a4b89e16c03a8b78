"""The addresses that a refresh or a second look fetches."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from heapq import nsmallest

from shared.codes import Code
from shared.corpus.lookup import Lookup
from shared.corpus.manifest import Entries, Outcome, load_manifest
from shared.errors import SettingsError
from shared.run.request import Request
from shared.site.scope import Scope
from shared.site.seeds import Place, parse_seed
from shared.site.settings import Site
from shared.store.base import Store
from shared.urls import identity, origin, short_hash

MAX_URLS = 500  # an execution's input goes with every step, and may take 256 KB
HEALTHY_PAGES = 3  # fetched in a second look, to tell a page's trouble from the site's

_SECOND_LOOK_AFTER = timedelta(hours=23, minutes=30)  # a daily cron job is not exact


def chosen_pages(store: Store, request: Request, site: Site, now: datetime) -> tuple[str, ...]:
    """Return the addresses that a run is about, or refuse them before anything is locked."""
    if request.action == "second-look" and not request.urls:
        manifest = load_manifest(store, site.name)
        return _for_second_look(manifest.entries if manifest else {}, site, now)
    if request.action in ("refresh", "second-look"):
        return pages_to_refresh(store, site, request.urls)
    if request.action == "crawl" and request.urls:
        raise SettingsError('A crawl takes no "urls": to fetch only them, add "action": "refresh".')
    return request.urls


def pages_to_refresh(store: Store, site: Site, typed: Sequence[str]) -> tuple[str, ...]:
    """Spell each address as the site's manifest does or, for a new page, as its seeds do."""
    if not 0 < len(typed) <= MAX_URLS:
        raise SettingsError(f'A refresh takes 1 to {MAX_URLS} "urls" a site, not {len(typed)}.')
    lookup = Lookup(store, site.name)
    seeds = lookup.manifests[0].header.seeds_for(site) if lookup.manifests else site.seeds
    scope, origins = Scope(site, seeds), {Place.of(seed).host: origin(seed) for seed in seeds}
    urls = []
    for url in map(parse_seed, typed):
        url = identity(url, site.drop_params) or url
        entry = found[1] if (found := lookup.find(url)) else None
        own = origins.get(Place.of(url).host, origin(url))
        url = entry.url if entry else own + url.removeprefix(origin(url))
        if reason := scope.refusal(url, is_file=bool(entry and entry.is_file)):
            raise SettingsError(f"{url} is not in the scope of {site.name}: it is {reason}.")
        urls.append(url)
        if entry and entry.outcome is Outcome.DUPLICATE:
            urls.append(entry.stands_for)  # whose document holds its text
    # A duplicate that was left out would take over, and bring the old text back.
    entries, chosen = lookup.manifests[0].entries if lookup.manifests else {}, set(urls)
    urls += [u for u, e in entries.items() if e.version and e.stands_for in chosen]
    return tuple(dict.fromkeys(urls))


def second_look_times(entries: Entries) -> dict[str, datetime]:
    """Map each page that wants a second look to when it should get it."""
    return {
        url: datetime.fromtimestamp(entry.doubt.answer_since, UTC) + _SECOND_LOOK_AFTER
        for url, entry in entries.items()
        if entry.doubt and entry.doubt.wants_second_look
        if entry.reason.code is not Code.UNLINKED  # which only a crawl can see
    }


def _for_second_look(entries: Entries, site: Site, now: datetime) -> tuple[str, ...]:
    times = second_look_times(entries)
    # A younger doubt waits for its own day, unless this run was asked for before any is due.
    doubted = [url for url, time in times.items() if time <= now] or list(times)
    healthy = nsmallest(
        min(HEALTHY_PAGES, site.max_pages // 2),
        (url for url, entry in entries.items() if entry.published and not entry.doubt),
        key=lambda url: (entries[url].good_at, short_hash(url)),
    )
    if not (doubted or healthy):
        raise SettingsError(f"{site.name} has no stored page to look at again.")
    return *healthy, *doubted[: site.max_pages - len(healthy)]
