"""Which of a site's pages and passages still lack a reply, and what asking would cost."""

from dataclasses import dataclass
from functools import cached_property

from shared.corpus.manifest import Header, Manifest, load_manifest
from shared.graph.pages import company_of, graph_pages, read_files
from shared.graph.prompt import Questioner
from shared.graph.replies import NamedPassage, Replies, named_passages
from shared.graph.spending import Price
from shared.graph.state import PageState, load_state
from shared.models.base import Prompt
from shared.site.settings import Site
from shared.store.base import Store, in_parallel
from shared.store.keys import SiteKeys

PAGES_AT_ONCE = 200


@dataclass(frozen=True)
class Estimate:
    passages: int = 0
    usd: float = 0


class Backlog:
    """A view of the store at one moment. Pages are known by their documents' keys."""

    def __init__(self, store: Store, site: Site, questioner: Questioner) -> None:
        self._store, self._site, self._company = store, site.name, company_of(site)
        self.questioner = questioner
        self.state = load_state(store, site.name)
        self.manifest = load_manifest(store, site.name) or Manifest(Header(site=site))
        keys, pages = SiteKeys(site.name), graph_pages(self.manifest, site)
        self._urls = {keys.document(url): url for url in pages}
        self.versions = {key: pages[url] for key, url in self._urls.items()}

    @cached_property
    def replies(self) -> Replies:
        return Replies(self._store, self._site)

    @cached_property
    def price(self) -> Price:
        return Price.of(self.questioner.model, self.questioner.settings)

    def outdated(self) -> list[str]:
        return [key for key in self.versions if not self._is_current(key)]

    def gone(self) -> set[str]:
        return self.state.pages.keys() - self.versions.keys()

    def passages(self, key: str) -> list[NamedPassage]:
        files = read_files(self._store, self._site, self._urls[key], self.versions[key])
        return named_passages(self._company, files.document)

    def unanswered(self, passages: list[NamedPassage]) -> list[NamedPassage]:
        return self.replies.missing(passages, self.questioner.name) if self.questioner.model else []

    def prompt(self, part: NamedPassage) -> Prompt:
        return self.questioner.prompt(self._company, part.passage)

    def list_passages(self, keys: list[str]) -> Estimate:
        """Note these pages' passages in the state, and price those that have no reply."""
        count, usd = 0, 0.0
        for start in range(0, len(keys), PAGES_AT_ONCE):
            batch = keys[start : start + PAGES_AT_ONCE]
            found = in_parallel(self._store, self.passages, batch)
            for key, passages in zip(batch, found, strict=True):
                self.state.pages[key] = PageState(
                    version=self.versions[key].name,
                    company=self._company,
                    passages=[passage.name for passage in passages],
                )
            parts = self.unanswered([passage for passages in found for passage in passages])
            count += len(parts)
            usd += sum(self.price.estimate(self.prompt(part)) for part in parts)
        return Estimate(count, usd)

    def _is_current(self, key: str) -> bool:
        page = self.state.pages.get(key)
        if not page or (page.version, page.company) != (self.versions[key].name, self._company):
            return False
        return not self.questioner.model or page.finished_by == self.questioner.name
