"""Look for an answer on the open web: a search, Web Unlocker for its best pages, our cleaner."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from shared.clean.boilerplate import Boilerplate, clean
from shared.clean.extract import extract
from shared.clean.model import Page
from shared.codes import Reason
from shared.corpus.budget import Budget
from shared.corpus.document import lay_out
from shared.errors import SettingsError, SitekbError
from shared.fetch.base import Target
from shared.fetch.brightdata.client import BrightData
from shared.fetch.brightdata.unlocker import HIDDEN_LINK, search_web, unlock_page
from shared.fetch.http.client import HttpClient
from shared.fetch.paying import Payer
from shared.fetch.registry import UNLOCKER
from shared.index.base import Hit, Query
from shared.index.keyword import KeywordIndex
from shared.records.record import to_record
from shared.site.settings import Site
from shared.store.folder import FolderStore
from shared.store.keys import SIDECAR_SUFFIX, SiteKeys

MAX_PAGES = 3

_WEB = Site(name="web")


def search_live(api: BrightData, budget: Budget, query: Query) -> list[Hit]:
    """Return the best passage of each page found. Nothing of them is kept in the corpus."""
    if not (api.serp_zone and api.unlocker_zone):
        raise SettingsError(
            "The live web needs two Bright Data zones: set BRIGHTDATA_SERP_ZONE and "
            "BRIGHTDATA_UNLOCKER_ZONE, or a stack's SerpZone and UnlockerZone."
        )
    # A search is of no use without a page to read.
    with Payer(budget, "live").paying(
        UNLOCKER, 1 + min(query.limit, MAX_PAGES), at_least=2
    ) as bill:
        urls = search_web(api, query.text, bill.requests - 1)
        bill.requests = 1 + len(urls)
    with ThreadPoolExecutor(MAX_PAGES) as pool:
        pages = dict(filter(None, pool.map(lambda url: _read(api, url), urls)))
    if urls and not pages and all(url.startswith(HIDDEN_LINK) for url in urls):
        raise SitekbError(
            "Google hid its results' addresses, and Web Unlocker could not follow them: ask again."
        )
    return _best_passages(pages, query.text) if pages else []


def _read(api: BrightData, url: str) -> tuple[str, Page] | None:
    record = to_record(unlock_page(api, HttpClient(_WEB), Target(url), render=False, country=None))
    if record is None or record.error_code or record.served.startswith(HIDDEN_LINK):
        return None
    draft = extract(record, _WEB)
    page = draft if isinstance(draft, Reason) else clean(draft, Boilerplate())
    return None if isinstance(page, Reason) else (record.served, page)


def _best_passages(pages: dict[str, Page], question: str) -> list[Hit]:
    """Index the pages in a temporary folder, so that keyword search can choose their passages."""
    with TemporaryDirectory() as folder:
        store, keys = FolderStore(Path(folder)), SiteKeys(_WEB.name)
        for url, page in pages.items():
            files = lay_out(
                page.body, url=url, title=page.title, section="", date=0, attributes={"site": ""}
            )
            store.put(keys.document(url) + SIDECAR_SUFFIX, files.sidecar)
            store.put(keys.document(url), files.document)
        hits = KeywordIndex(store).search(Query(question, limit=len(pages)))
    return [replace(hit, site="", live=True) for hit in hits]
