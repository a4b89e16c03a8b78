"""A stack's settings: those that were published or, until then, one site for each seed."""

from shared.site.config import with_options
from shared.site.scope import Scope
from shared.site.seeds import parse_seed, seed_folder
from shared.site.settings import Config, Site
from shared.store.base import Store
from shared.store.codec import FORMAT, Stored, load
from shared.store.keys import CONFIG
from shared.urls import default_site_name


class PublishedConfig(Stored):
    config: Config


def publish_config(store: Store, config: Config) -> None:
    # Without what the file leaves unset, so that the stack's budget holds unless the file has one.
    published = PublishedConfig(format=FORMAT, config=config)
    store.put(CONFIG, published.model_dump_json(exclude_unset=True).encode())


def stack_config(
    store: Store, seeds: str = "", max_pages: int | None = None, budget_usd: float | None = None
) -> Config:
    """The arguments are the stack's parameters, for a function that has them."""
    if published := load(store, CONFIG, PublishedConfig):
        config = published.config
    else:
        sites = (with_options(site, max_pages=max_pages) for site in _sites_from_seeds(seeds))
        config = Config(sites={site.name: site for site in sites})
    if budget_usd is None or "monthly_budget_usd" in config.model_fields_set:
        return config
    return config.model_copy(update={"monthly_budget_usd": budget_usd})


def _sites_from_seeds(seeds: str) -> list[Site]:
    """A seed inside another's scope joins that site, so that no page is paid for twice."""
    sites: list[Site] = []
    urls = {parse_seed(seed) for seed in seeds.split(",") if seed.strip()}
    for seed in sorted(urls, key=lambda url: (len(seed_folder(url)), url)):  # the widest first
        site = Site(name=default_site_name(seed), seeds=(seed,))
        wider = next((other for other in sites if Scope(other).overlaps(Scope(site))), None)
        if wider:
            sites[sites.index(wider)] = with_options(wider, seeds=(*wider.seeds, seed))
        else:
            sites.append(site)
    return sites
