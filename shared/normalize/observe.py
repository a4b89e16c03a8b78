"""What one record says about its address, and the document that it would become."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from shared.clean.boilerplate import Boilerplate, clean
from shared.clean.error_pages import detect_after_cleaning
from shared.clean.extract import CLEANER_VERSION, extract
from shared.clean.hashes import fingerprint, shown_hash
from shared.clean.markdown import with_heading
from shared.clean.model import Draft, Page, Suspicion
from shared.clean.near_duplicates import minhash
from shared.clean.titles import title_is_content
from shared.codes import Code, Reason
from shared.corpus.document import DocumentFiles, lay_out
from shared.corpus.manifest import Outcome
from shared.corpus.receipt import Observation
from shared.corpus.versions import Version
from shared.discover.sessions import without_session_ids
from shared.normalize.signs import with_signs
from shared.records.record import BAD_FILE, Record
from shared.site.path_metadata import PathMetadata
from shared.site.scope import Scope
from shared.site.settings import Site
from shared.urls import identity, short_hash

_SHAPES_OUTPUT = {
    "seeds",
    "headers",
    "basic_auth",
    "keep_selectors",
    "drop_selectors",
    "metadata",
    "metadata_by_path",
    "near_duplicates",
    "graph",
    "files",
}
_OUTCOMES = {
    Code.DEAD_PAGE: Outcome.GONE,
    Code.MOVED_AWAY: Outcome.GONE,
    Code.NOT_A_PAGE: Outcome.REJECTED,
    Code.LOCKED: Outcome.REJECTED,
    **dict.fromkeys([Code.WEB_PAGE, *BAD_FILE], Outcome.REJECTED),
}

Drafted = tuple[Observation, Draft | None]


def observe(
    record: Record, site: Site, scope: Scope, file: str, *, crawling: bool
) -> Iterator[Drafted]:
    """Judge a record by itself. A redirect speaks of two addresses, an unusable one of none."""
    if not (url := identity(record.requested, site.drop_params)):
        return
    served = identity(record.served, site.drop_params) or url
    seen = Observation(
        url, Outcome.PAGE, timestamp=record.timestamp, is_temporary=record.temporary_redirect
    )
    if failure := record.failure:
        outcome = _OUTCOMES.get(failure.code, Outcome.FAILED)
        seen = replace(seen, etag=record.etag, last_modified=record.last_modified)
        yield replace(seen, outcome=outcome, reason=failure, media_type=record.media_type), None
        return

    draft = None if record.not_modified else extract(record, site, crawling=crawling)
    if isinstance(draft, Reason):
        text_hash = shown_hash(record.html, record.markdown)
        yield (
            replace(seen, outcome=Outcome.REJECTED, reason=draft, source=file, text_hash=text_hash),
            None,
        )
        return
    if draft and crawling:
        draft = replace(draft, links=without_session_ids(served, draft.links))
    if served != url:
        yield _redirect(seen, served), None
        seen = replace(seen, url=served, is_temporary=False)
    if draft and (target := identity(draft.redirect, site.drop_params)) not in (None, served):
        yield _redirect(seen, target or ""), None
    elif refusal := scope.refusal(served, is_file=record.is_file):
        yield replace(seen, outcome=Outcome.SKIPPED, reason=refusal), draft
    elif draft is None:
        yield seen, None
    else:
        seen = replace(seen, source=file, etag=record.etag, last_modified=record.last_modified)
        seen = replace(seen, file=draft.file) if draft.file else seen
        yield replace(seen, suspicion=Reason(Code.CUT_OFF)) if record.may_be_cut else seen, draft


def _redirect(seen: Observation, target: str) -> Observation:
    return replace(
        seen, outcome=Outcome.REDIRECT, reason=Reason(Code.REDIRECT, target), target=target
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

    @cached_property
    def settings_name(self) -> str:
        """Name the recipe without its boilerplate."""
        return replace(self, boilerplate=Boilerplate()).name

    @cached_property
    def _by_path(self) -> PathMetadata:
        return PathMetadata(self.site)

    def finish(
        self, seen: Observation, draft: Draft, date: int
    ) -> tuple[Observation, DocumentFiles | None]:
        """Apply what only the whole site shows, and lay out the document."""
        page, verdict = self.cleaned(draft)
        if isinstance(verdict, Reason):
            text_hash = fingerprint(draft.body)
            return replace(
                seen, outcome=Outcome.REJECTED, reason=verdict, text_hash=text_hash
            ), None
        assert not isinstance(page, Reason)
        text = with_heading(page)
        files = lay_out(
            text,
            url=seen.spelling if "?" in seen.spelling else seen.url,  # a query's order may matter
            title=page.title,
            section=self.scope.section(seen.url),
            date=date,
            attributes=self._attributes(seen.url, draft),
        )
        if draft.linked_data:
            files = replace(files, linked_data=draft.linked_data.encode())
        version = replace(Version.of(files, page.body, date), language=draft.stated.language)
        if suspicion := Reason(Code.DOUBTFUL, cause=verdict.reason) if verdict else seen.suspicion:
            seen, version = replace(seen, suspicion=suspicion), replace(version, doubtful=True)
        if titled := title_is_content(page, draft):
            version = replace(version, fingerprint=fingerprint(text))
        if self.scope.refuses_text(version.fingerprint):
            seen = replace(seen, outcome=Outcome.SKIPPED, reason=Reason(Code.FORGOTTEN))
        if seen.outcome is Outcome.PAGE and draft.noindex:
            seen = replace(seen, outcome=Outcome.NOINDEX, reason=Reason(Code.NOINDEX))
        if seen.outcome is not Outcome.PAGE:
            return replace(seen, unstored=version), None
        if self.site.near_duplicates:
            version = replace(version, minhash=minhash(text if titled else page.body))
        if draft.file:
            return replace(seen, version=version), files
        return replace(seen, version=with_signs(version, seen.url, page, draft, self.site)), files

    def cleaned(self, draft: Draft) -> tuple[Page | Reason, Suspicion | Reason | None]:
        if draft.file:
            return Page(draft.title, draft.body), None
        if isinstance(page := clean(draft, self.boilerplate), Reason):
            return page, page
        return page, detect_after_cleaning(page, draft, self.boilerplate)

    def _attributes(self, url: str, draft: Draft) -> dict[str, object]:
        """The site's own `metadata` has the last word."""
        stated = {"language": draft.stated.language, "published_date": draft.stated.published_date}
        # Its hash makes the JSON-LD part of the version, so it is changed and undone with that.
        stated["linked_data"] = draft.linked_data and short_hash(draft.linked_data, 8)
        return {
            "site": self.site.name,
            **{name: value for name, value in stated.items() if value},
            **dict(sorted((self.site.metadata | self._by_path.of(url)).items())),
        }
