"""Which consumers follow a site: those of the whole corpus, and the graph's if the site has one."""

from typing import TYPE_CHECKING

from shared.corpus.change_feed import Consumer
from shared.run.services import Services
from shared.run.site_settings import find_site
from shared.site.settings import Site
from shared.store.keys import SiteKeys

if TYPE_CHECKING:
    from shared.graph.extraction import Extraction


def consumers_of(services: Services, name: str, site: Site | None = None) -> list[Consumer]:
    """`site` is a run's settings. A graph that was switched off still has replies to delete."""
    site = site or services.config().sites.get(name)
    if (site and site.graph) or services.store.get(SiteKeys(name).extraction) is not None:
        site = site or find_site(services, name) or Site(name=name)
        return [*services.consumers, extraction_of(services, site)]
    return list(services.consumers)


def extraction_of(services: Services, site: Site) -> "Extraction":
    from shared.graph.extraction import Extraction  # a corpus with no graph pays nothing for it
    from shared.graph.prompt import Questioner
    from shared.graph.spending import PaidModel, Price
    from shared.graph.state import graph_settings, graph_site

    def connect(price: Price) -> PaidModel:
        model = services.model(services.graph_model)
        return PaidModel(model, price, services.budget(), services.backoff)

    config = services.config()
    settings = config.graph if site.name in config.sites else graph_settings(services.store, config)
    site = graph_site(services.store, config, site)
    questioner = Questioner(services.graph_model, settings)
    return Extraction(services.store, site, questioner, connect, services.now)
