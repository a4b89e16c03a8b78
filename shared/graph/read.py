"""Read the graph from the store. It is a function of the manifests, versions and replies.

Nothing of it is stored, so a page that changes or goes takes its facts with it, and a changed
guard or alias costs no model call.
"""

from collections.abc import Iterator
from datetime import UTC, datetime

from shared.corpus.manifest import Manifest, load_manifest
from shared.corpus.versions import Version
from shared.graph.build import Graph, build
from shared.graph.facts import Dropped, Fact, Flaw, PageFacts, Source, Stated, Unread
from shared.graph.guards import Guards
from shared.graph.pages import company_of, graph_pages, read_files
from shared.graph.prompt import read_reply
from shared.graph.quotes import QuoteFinder
from shared.graph.replies import NamedPassage, Replies, StoredReply, named_passages
from shared.graph.schema_org import facts_in
from shared.graph.state import graph_settings, graph_site, load_state
from shared.site.settings import Config
from shared.store.base import Store, in_parallel
from shared.store.keys import SITES

NOT_YET_READ = "no model has read it yet"
_START_CHARS = 80


def read_graph(store: Store, config: Config) -> Graph:
    config = with_graph_settings(store, config)
    return build(read_pages(store, config), config.graph)


def with_graph_settings(store: Store, config: Config) -> Config:
    return config.model_copy(update={"graph": graph_settings(store, config)})


def read_pages(store: Store, config: Config) -> Iterator[PageFacts]:
    for name in store.folders(SITES):
        if manifest := load_manifest(store, name):
            yield from SiteFacts(store, config, manifest).all_pages()


class SiteFacts:
    def __init__(self, store: Store, config: Config, manifest: Manifest) -> None:
        site = graph_site(store, config, config.sites.get(manifest.site, manifest.header.site))
        self.versions = graph_pages(manifest, site)
        self._store, self._manifest = store, manifest
        self._guards = Guards(config.graph, company_of(site))
        if self.versions:
            self._state, self._replies = load_state(store, site.name), Replies(store, site.name)

    def all_pages(self) -> list[PageFacts]:
        return in_parallel(self._store, self.page, self.versions)

    def page(self, url: str) -> PageFacts:
        """`url` is one of `versions`."""
        site, version, company = self._manifest.site, self.versions[url], self._guards.company
        files = read_files(self._store, site, url, version)
        cited = self._manifest.entries[url].spelling or url
        page = PageFacts(site, company, cited, version.name, [], [], [])
        for fact in facts_in(files.linked_data):
            _sort(page, fact, self._guards.check_shape(fact), "json-ld", _day_of(version))
        for whole in named_passages(company, files.document):
            finder = QuoteFinder(whole.passage)
            for part, reply in self._replies_to(whole):
                if not reply:
                    failure = self._state.attempt.failures.get(part.name)
                    reason = failure.reason if failure else NOT_YET_READ
                    page.unread.append(Unread(part.passage.text[:_START_CHARS], reason))
                    continue
                for claim in read_reply(reply.text) or ():
                    if isinstance(claim, Dropped):
                        page.dropped.append(claim)
                    else:
                        verdict = self._guards.check(claim, finder)
                        _sort(page, claim, verdict, "model", reply.extracted_at)
        return page

    def _replies_to(self, whole: NamedPassage) -> list[tuple[NamedPassage, StoredReply | None]]:
        """Take the newest questioner that has read all of the passage, or else the newest."""
        replies, questioners = self._replies, self._state.questioners or [""]
        complete = (each for each in questioners if not replies.missing([whole], each))
        chosen = next(complete, questioners[0])
        return [(part, replies.load(part, chosen)) for part in replies.parts(whole, chosen)]


def _sort(page: PageFacts, claim: Fact, verdict: Fact | Flaw, source: Source, when: str) -> None:
    if isinstance(verdict, Flaw):
        page.dropped.append(Dropped(str(claim), claim.quote, verdict))
    else:
        page.kept.append(Stated(verdict, source, when))


def _day_of(version: Version) -> str:
    return datetime.strptime(str(version.date), "%Y%m%d").replace(tzinfo=UTC).isoformat()
