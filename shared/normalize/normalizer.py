"""The normalizer: one landed file in; versions, documents and a receipt out."""

import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from itertools import starmap

from shared.clean.file_links import text_of_link
from shared.clean.hashes import fingerprint, visible_text
from shared.clean.model import Draft, FileLinks, Page
from shared.codes import Code, Reason
from shared.corpus.forgotten import purge_again
from shared.corpus.manifest import Manifest, Outcome
from shared.corpus.receipt import Link, Observation, Receipt, read_receipt
from shared.discover.shapes import look_of
from shared.discover.trailing_slash import doubtful_links
from shared.discover.traps import calendar_family, describe_links
from shared.normalize.drafts import read_drafts, tee_drafts
from shared.normalize.observe import Drafted, Recipe, observe
from shared.normalize.signs import signs_of
from shared.normalize.writer import PageWriter
from shared.records.deliveries import BadRow, NotADelivery, read_records
from shared.records.record import NO_PAGE, Record
from shared.site.extensions import page_of_twin
from shared.site.patterns import Patterns
from shared.site.scope import Scope
from shared.site.seeds import may_adopt
from shared.store import codec
from shared.store.base import ABSENT, Conflict, Store
from shared.urls import identity, spelling_of

_MAX_PROBLEMS = 20

_link_identity = lru_cache(maxsize=20_000)(identity)  # a site's menu is on every page
_link_spelling = lru_cache(maxsize=20_000)(spelling_of)


@dataclass(frozen=True)
class File:
    """A landed file, and where its results go."""

    key: str
    receipt: str
    drafts: str = ""  # where its pages are kept half-cleaned, in case the recipe changes


@dataclass(frozen=True)
class Normalizer:
    store: Store
    recipe: Recipe
    manifest: Manifest
    now: datetime
    depths: Mapping[str, int] = field(default_factory=dict)  # of the pages whose links count
    spellings: Mapping[str, str] = field(default_factory=dict)  # of the same pages
    accepts: Callable[[Record, str], bool] | None = None  # picks among a file's records
    may_publish: Callable[[], bool] | None = None  # without it, `docs/` is left to reconcile
    after_writing: Callable[[], None] = lambda: None  # called once the file's pages are written
    knows_boilerplate: bool = True
    dry_run: bool = False  # it writes only the receipt

    def normalize(self, file: File) -> Receipt:
        """Stream a file to its receipt."""
        # Until the boilerplate is known, pages stay drafts, and `reclean` gives them versions.
        finish = self.knows_boilerplate or not file.drafts
        receipt = Receipt(file=file.key, recipe=self.recipe.name if finish else "")
        with tempfile.TemporaryFile() as spool:
            with codec.writer(spool) as out:
                drafted = tee_drafts(out, self.read(receipt)) if file.drafts else self.read(receipt)
                try:
                    body = codec.pack(
                        self._finish(drafted) if finish else starmap(self._unfinished, drafted)
                    )
                finally:
                    self.after_writing()
            if file.drafts:
                spool.seek(0)
                self.store.upload(file.drafts, spool)
        receipt.written_at = time.time()
        with suppress(Conflict):  # a repeated event must not overwrite what `reclean` wrote
            self.store.put(file.receipt, codec.pack([receipt]) + body, expect=ABSENT)
        return receipt

    def reclean(self, file: File) -> None:
        """Finish a file's drafts with this recipe, at a fraction of the cost of parsing again."""
        receipt = read_receipt(self.store, file.receipt)
        receipt.recipe = self.recipe.name
        body = codec.pack(self._finish(read_drafts(self.store, file.drafts)))
        self.store.put(file.receipt, codec.pack([receipt]) + body)

    def read(self, receipt: Receipt) -> Iterator[Drafted]:
        """Judge each record by itself, noting rows, problems and links in the receipt."""
        if (stream := self.store.open(receipt.file)) is None:
            _note(receipt, "the file no longer exists")
            return
        try:
            with closing(stream):
                for row in read_records(stream):
                    receipt.rows += 1
                    yield from self._read_row(row, receipt)
        except NotADelivery as error:
            _note(receipt, str(error))

    def links_of(self, record: Record, depth: int) -> dict[str, Link]:
        """Return the links that a crawl would follow from a record. Nothing is written."""
        receipt = Receipt(file="")
        list(replace(self, depths={record.requested: depth})._read_row(record, receipt))
        return receipt.links

    def _read_row(self, row: Record | BadRow, receipt: Receipt) -> Iterator[Drafted]:
        site = self.recipe.site
        if isinstance(row, BadRow):
            _note(receipt, row.reason)
            if url := identity(row.url, site.drop_params):
                yield Observation(url, Outcome.REJECTED, Reason(Code.BAD_ROW, row.reason)), None
        elif not (url := identity(row.requested, site.drop_params)):
            _note(receipt, f"record {receipt.rows} has no usable address: {row.requested[:80]!r}")
        elif not self.accepts or self.accepts(row, receipt.file):
            depth, scope = self.depths.get(url), self._scope_for(url, row)
            for seen, draft in observe(row, site, scope, receipt.file, crawling=depth is not None):
                if depth is not None and draft and seen.outcome is Outcome.PAGE:
                    links = self._links(seen.url, depth, row, draft)
                    self._note_links(receipt, links, draft)
                    if file_links := self._file_links(links, draft):
                        seen = replace(seen, file_links=file_links)
                    seen = seen if draft.links else replace(seen, is_dead_end=True)
                elif depth is not None and seen.reason.code in NO_PAGE and not self._has_text(url):
                    seen = replace(seen, outcome=Outcome.SKIPPED)
                spelling = self._spelling(seen.url, row)
                yield replace(seen, spelling=spelling) if spelling else seen, draft

    def _spelling(self, url: str, row: Record) -> str:
        if url in self.spellings:
            return self.spellings[url]
        if entry := self.manifest.entries.get(url):
            return entry.spelling
        return spelling_of(row.served, self.recipe.site.drop_params) if self.depths else ""

    def _scope_for(self, url: str, row: Record) -> Scope:
        """Take in the place that a seed has led to. The run adopts it once it sees the receipt."""
        served = identity(row.served, self.recipe.site.drop_params) or url
        is_moved_seed = self.depths.get(url) == 0 and self.recipe.scope.refusal(served)
        if is_moved_seed and may_adopt(url, served, permanent=False):
            return Scope(self.recipe.site, [served])
        return self.recipe.scope

    def _has_text(self, url: str) -> bool:
        entry = self.manifest.entries.get(url)
        # A page that is fetched through a redirect fails with it.
        entry = entry if not entry or entry.version else self.manifest.entries.get(entry.stands_for)
        return bool(entry and entry.version)

    def _links(self, page: str, depth: int, row: Record, draft: Draft) -> dict[str, Link]:
        site, addresses = self.recipe.site, draft.links
        if site.markdown_twins and not row.html:  # twins link to one another
            addresses = tuple(map(page_of_twin, addresses))
        urls = {address: _link_identity(address, site.drop_params) for address in addresses}
        away = (url for url in urls.values() if url and url != page)
        links = describe_links(page, depth, visible_text(draft.body), away)
        for address, url in urls.items():
            if url in links and url not in urls and not links[url].spelling:
                links[url] = replace(links[url], spelling=_link_spelling(address, site.drop_params))
        if not row.has_final_url and (
            doubtful := doubtful_links(page, row.html or row.markdown, links, site.drop_params)
        ):
            links.setdefault(f"{page}/", Link(page, depth, unless_found=doubtful))
        return links

    def _note_links(self, receipt: Receipt, links: Mapping[str, Link], draft: Draft) -> None:
        for url, link in links.items():
            best = receipt.links.get(url)
            if best is None or _rank(link) < _rank(best):
                is_page = url in self.manifest.entries or url.endswith(("/", ".html"))
                label = "" if is_page else text_of_link(draft.body, link.spelling or url)
                receipt.links[url] = replace(link, label=label) if label else link

    def _file_links(self, links: Mapping[str, Link], draft: Draft) -> FileLinks:
        """Add the links to addresses that only a fetch has shown to be files."""
        known = self.manifest.entries
        urls = (links[url].spelling or url for url in links if url in known and known[url].is_file)
        more = {url: text_of_link(draft.body, url) for url in urls}
        return tuple((more | dict(draft.file_links)).items())

    def _unfinished(self, seen: Observation, draft: Draft | None) -> Observation:
        """Say what a draft already shows, as a crawl goes by that before the page is finished."""
        if not (draft and self.depths) or seen.outcome is not Outcome.PAGE:
            return seen
        if draft.noindex:
            return replace(seen, outcome=Outcome.NOINDEX, reason=Reason(Code.NOINDEX))
        page = Page(draft.title, draft.body, draft.cuts)
        signs = () if draft.file else signs_of(seen.url, page, draft, self.recipe.site)
        kinds = tuple(sign.kind for sign in signs)
        return replace(seen, text_hash=fingerprint(draft.title + draft.body), draft_signs=kinds)

    def _finish(self, drafted: Iterable[Drafted]) -> Iterator[Observation]:
        vetted, now = self.depths or None, self.now.timestamp()
        follow_only = Patterns(self.recipe.site.follow_only)
        writer = PageWriter(self.store, self.manifest, self.may_publish, vetted, now, follow_only)
        date = int(f"{self.now:%Y%m%d}")
        forgotten: set[str] = set()
        for seen, draft in drafted:
            seen, files = self.recipe.finish(seen, draft, date) if draft else (seen, None)
            if (version := seen.version) and files:
                entry = self.manifest.entries.get(seen.url)
                if unchanged := version.if_unchanged(entry.version if entry else None):
                    seen = replace(seen, version=unchanged)
                elif not self.dry_run:
                    writer.add(seen, version, files)
            elif draft or seen.source:
                forgotten.update(self._forgotten_names(seen))
            yield seen
        writer.flush()
        purge_again(self.store, self.manifest.site, forgotten)

    def _forgotten_names(self, seen: Observation) -> Iterator[str]:
        """Yield a record's address and its text's fingerprint, if they are kept out."""
        scope = self.recipe.scope
        if scope.refusal(seen.url) == Reason(Code.FORGOTTEN):
            yield seen.url
        if seen.unstored and scope.refuses_text(seen.unstored.fingerprint):
            yield seen.unstored.fingerprint


def _rank(link: Link) -> tuple[bool, int, bool, int, str]:
    """Order the ways to reach a page: no guess, the shortest, no calendar, the plainest."""
    from_calendar = calendar_family(link.parent) is not None
    return bool(link.unless_found), link.depth, from_calendar, look_of(link.parent), link.parent


def _note(receipt: Receipt, problem: str) -> None:
    receipt.unread += 1
    if len(receipt.problems) < _MAX_PROBLEMS:
        receipt.problems.append(problem)
