"""What one record says about its address, and the document that it would become."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from shared.clean.boilerplate import Boilerplate, clean
from shared.clean.error_pages import screen
from shared.clean.extract import CLEANER_VERSION, extract
from shared.clean.hashes import fingerprint, heading_hash, visible_text
from shared.clean.line_features import read
from shared.clean.markdown import split_lines, with_heading
from shared.clean.model import Doubt, Draft, Page
from shared.clean.near_duplicates import minhash
from shared.clean.titles import choose_title
from shared.codes import Code, Reason
from shared.corpus.document import DocumentFiles, lay_out
from shared.corpus.manifest import Outcome
from shared.corpus.receipt import Observation
from shared.corpus.versions import Version
from shared.records.record import Record
from shared.site.scope import Scope
from shared.site.settings import Site
from shared.urls import identity, short_hash

_FOOTER_LINES = 8
_MAX_SHORT_CHARS = 8000  # with link targets
_MAX_TITLED_CHARS = 300  # of a text so short that its title is part of what it says
_SHAPES_OUTPUT = {"seeds", "keep_selectors", "drop_selectors", "metadata", "near_duplicates"}
_OUTCOMES = {
    Code.DEAD_PAGE: Outcome.GONE,
    Code.MOVED_AWAY: Outcome.GONE,
    Code.NOT_A_PAGE: Outcome.REJECTED,
}

Drafted = tuple[Observation, Draft | None]


def observe(
    record: Record, site: Site, scope: Scope, file: str, *, crawling: bool
) -> Iterator[Drafted]:
    """Judge a record by itself. A redirect speaks of two addresses, an unusable one of none."""
    if not (url := identity(record.requested, site.drop_params)):
        return
    served = identity(record.served, site.drop_params) or url
    seen = Observation(url, Outcome.PAGE, timestamp=record.timestamp)
    if failure := record.failure:
        outcome = _OUTCOMES.get(failure.code, Outcome.FAILED)
        yield replace(seen, outcome=outcome, reason=failure), None
        return

    draft = None if record.not_modified else extract(record, site, crawling=crawling)
    if isinstance(draft, Reason):
        yield replace(seen, outcome=Outcome.REJECTED, reason=draft, source=file), None
        return
    if served != url:
        reason = Reason(Code.REDIRECT, served)
        yield replace(seen, outcome=Outcome.REDIRECT, reason=reason, target=served), None
        seen = replace(seen, url=served)
    if refusal := scope.refusal(served):
        yield replace(seen, outcome=Outcome.SKIPPED, reason=refusal), draft
    elif draft is None:
        yield seen, None
    else:
        yield (
            replace(seen, source=file, etag=record.etag, last_modified=record.last_modified),
            draft,
        )


@dataclass(frozen=True)
class Recipe:
    """Everything besides a page's own text that decides its document."""

    site: Site
    scope: Scope
    boilerplate: Boilerplate

    @cached_property
    def name(self) -> str:
        settings = self.site.model_dump_json(include=_SHAPES_OUTPUT)
        return short_hash(f"{CLEANER_VERSION}{settings}{self.boilerplate.model_dump_json()}", 12)

    def finish(
        self, seen: Observation, draft: Draft, date: int
    ) -> tuple[Observation, DocumentFiles | None]:
        """Apply what only the whole site shows, and lay out the document."""
        page = clean(draft, self.boilerplate)
        if isinstance(page, Reason):
            return replace(seen, outcome=Outcome.REJECTED, reason=page), None
        text = with_heading(page)
        verdict = _screen_again(page, draft, self.boilerplate)
        if isinstance(verdict, Reason):
            return replace(seen, outcome=Outcome.REJECTED, reason=verdict), None
        if verdict:
            seen = replace(seen, doubt=replace(verdict, heading=heading_hash(text.encode())))
        if seen.outcome is not Outcome.PAGE:
            return seen, None
        if draft.noindex:
            return replace(seen, outcome=Outcome.NOINDEX, reason=Reason(Code.NOINDEX)), None
        files = lay_out(
            text,
            url=seen.url,
            title=page.title,
            section=self.scope.section(seen.url),
            date=date,
            attributes={"site": self.site.name, **dict(sorted(self.site.metadata.items()))},
        )
        version = Version.of(files, page.body, date)
        if verdict:
            version = replace(version, doubtful=True)
        if titled := _title_counts(page, draft):
            version = replace(version, fingerprint=fingerprint(text))
        if self.site.near_duplicates:
            version = replace(version, minhash=minhash(text if titled else page.body))
        return replace(seen, version=version), files


def _screen_again(page: Page, draft: Draft, boilerplate: Boilerplate) -> Reason | Doubt | None:
    """Without HTML, a stand-in may show only once the site's footer has gone."""
    if len(page.body) > _MAX_SHORT_CHARS:
        return None
    lines = split_lines(page.body)
    if not draft.delimited:  # cleaning spares a repeated last sentence, which may be content
        end = lines[-_FOOTER_LINES:]
        lines[-_FOOTER_LINES:] = [text for text in end if not _is_stock_sentence(text, boilerplate)]
    if not draft.doubtful and "\n".join(lines) == draft.body:
        return None  # the first look saw just this
    return screen(page.title, lines, draft.signs, draft.kept)


def _is_stock_sentence(text: str, boilerplate: Boilerplate) -> bool:
    line = read(text)
    keys = [phrase.key for phrase in line.phrases]
    is_repeated = any(all(key in each.repeats for key in keys) for each in boilerplate.templates)
    return is_repeated and line.prose and not line.level


def _title_counts(page: Page, draft: Draft) -> bool:
    """Tell whether a title sets a page apart. One that was made from its address does not."""
    if len(page.body) > _MAX_SHORT_CHARS or len(visible_text(page.body)) > _MAX_TITLED_CHARS:
        return False
    return draft.title != choose_title([], [], draft.url)
