"""Have a model read each passage that it has not read yet, as a consumer of the change feed."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from shared.corpus.change_feed import Digests, Progress, SyncJob, SyncResult, digests
from shared.corpus.manifest import Header, Manifest, load_manifest
from shared.corpus.sync_state import Refusal
from shared.corpus.versions import Version
from shared.errors import SitekbError
from shared.graph.pages import company_of, graph_pages, read_files
from shared.graph.prompt import Questioner, read_reply
from shared.graph.replies import (
    ExtractionState,
    Failure,
    Named,
    PageState,
    Replies,
    StoredReply,
    load_state,
    named_passages,
)
from shared.graph.spending import PaidModel, Price
from shared.models.base import Ending, Reply
from shared.site.graph import GraphSettings
from shared.site.settings import Site
from shared.store import codec
from shared.store.base import Store, in_parallel
from shared.store.keys import SiteKeys

SLICE_SECONDS = 20
MAX_ERRORS_IN_A_ROW = 5  # and then it is the service that is broken, not a passage
NO_MODEL = "No model is set, so new facts come from JSON-LD alone: see docs/graph.md."

_BAD_REPLIES = {
    Ending.COMPLETE: "the model's reply is not a list of facts",
    Ending.MALFORMED: "the model's reply is not a list of facts",
    Ending.REFUSED: "the model refused a passage",
    Ending.CUT_OFF: "the model's reply was cut off, even for a short passage",
}


@dataclass(frozen=True)
class Estimate:
    passages: int
    usd: float


@dataclass
class Extraction:
    """One site's. Without a model it still follows removals, and JSON-LD needs nothing of it."""

    name = "graph"
    keeps_traces = True

    store: Store
    site: Site
    settings: GraphSettings
    model_name: str
    connect: Callable[[Price], PaidModel]
    now: Callable[[], datetime]

    def identity(self) -> str:
        return self.name  # `applied` shows a change of model

    def applied(self, site: str) -> Digests:
        state, pages = load_state(self.store, site), self._pages()
        amiss = {*self._outdated(state, pages), *(state.pages.keys() - pages.keys())}
        return {**digests(self._manifest()), **dict.fromkeys(amiss, "")}

    def estimate(self) -> Estimate:
        state, pages = load_state(self.store, self.site.name), self._pages()
        found = self._read(pages, self._outdated(state, pages))
        return self._estimate(Replies(self.store, self.site.name), found)

    def apply(self, site: str, wanted: Digests, job: SyncJob, run_id: str) -> SyncResult:
        state, pages = load_state(self.store, site), self._pages()
        replies = Replies(self.store, site)
        try:
            if state.run_id != run_id:  # the estimate is shown before anything is paid
                self._plan(state, pages, replies, purge=job.purge)
                state.run_id, is_finished = (
                    run_id,
                    not self.model_name or not self._outdated(state, pages),
                )
            else:
                is_finished = self._ask_for_a_while(state, pages, replies)
            waiting = self._outdated(state, pages)
            if not waiting and self.model_name:
                state.questioners = [self._questioner.name]
        finally:
            codec.save(self.store, SiteKeys(site).extraction, state)
        if is_finished:
            return self._result(state, {key: pages[key][1] for key in waiting})
        activity = f"Extracting facts from pages, for about ${state.estimate_usd:.4f}"
        return SyncResult(unfinished=Progress(activity, len(pages) - len(waiting), len(pages)))

    @cached_property
    def _questioner(self) -> Questioner:
        return Questioner(self.model_name, self.settings)

    @cached_property
    def _price(self) -> Price:
        return Price.of(self.model_name, self.settings)

    def _manifest(self) -> Manifest:
        return load_manifest(self.store, self.site.name) or Manifest(Header(site=self.site))

    def _pages(self) -> dict[str, tuple[str, Version]]:
        keys, pages = SiteKeys(self.site.name), graph_pages(self._manifest(), self.site)
        return {keys.document(url): (url, version) for url, version in pages.items()}

    def _outdated(self, state: ExtractionState, pages: dict[str, tuple[str, Version]]) -> list[str]:
        def is_current(key: str) -> bool:
            page = state.pages.get(key)
            if not page or (page.version, page.company) != (
                pages[key][1].name,
                company_of(self.site),
            ):
                return False
            return not self.model_name or page.finished_by == self._questioner.name

        return [key for key in pages if not is_current(key)]

    def _read(
        self, pages: dict[str, tuple[str, Version]], keys: list[str]
    ) -> dict[str, list[Named]]:
        def read(key: str) -> list[Named]:
            files = read_files(self.store, self.site.name, *pages[key])
            return named_passages(company_of(self.site), files.document)

        return dict(zip(keys, in_parallel(self.store, read, keys), strict=True))

    def _estimate(self, replies: Replies, found: dict[str, list[Named]]) -> Estimate:
        wholes = [whole for of_page in found.values() for whole in of_page]
        missing = replies.missing(wholes, self._questioner.name) if self.model_name else []
        prompts = (self._questioner.prompt(company_of(self.site), part.passage) for part in missing)
        return Estimate(len(missing), sum(map(self._price.estimate, prompts)))

    def _plan(
        self,
        state: ExtractionState,
        pages: dict[str, tuple[str, Version]],
        replies: Replies,
        *,
        purge: bool,
    ) -> None:
        """Note each page's passages. This comes first, so that a purge needs no model."""
        found = self._read(pages, self._outdated(state, pages))
        state.pages = {key: page for key, page in state.pages.items() if key in pages}
        for key, wholes in found.items():
            names, version = [whole.name for whole in wholes], pages[key][1].name
            state.pages[key] = PageState(
                version=version, company=company_of(self.site), passages=names
            )
        if self.model_name:
            state.questioners = list(dict.fromkeys([self._questioner.name, *state.questioners]))
        replies.delete_unused(state, self.now().timestamp(), purge=purge)
        state.failures, state.spent_usd = {}, 0
        state.estimate_usd = self._estimate(replies, found).usd

    def _ask_for_a_while(
        self, state: ExtractionState, pages: dict[str, tuple[str, Version]], replies: Replies
    ) -> bool:
        """Return whether every passage has had its turn."""
        paid, questioner = self.connect(self._price), self._questioner
        began, errors, spent_before = time.monotonic(), 0, state.spent_usd
        for key in self._outdated(state, pages):
            wholes = self._read(pages, [key])[key]
            while parts := [
                part
                for part in replies.missing(wholes, questioner.name)
                if part.name not in state.failures
            ][: paid.model.parallelism]:
                prompts = [questioner.prompt(company_of(self.site), part.passage) for part in parts]
                for part, reply in zip(parts, paid.ask(prompts), strict=True):
                    errors = errors + 1 if isinstance(reply, SitekbError) else 0
                    if failure := self._keep(replies, part, reply):
                        state.failures[part.name] = failure
                state.spent_usd = spent_before + paid.spent_usd
                if errors >= MAX_ERRORS_IN_A_ROW:
                    return True
                if not errors and time.monotonic() - began >= SLICE_SECONDS:
                    return False
            if not replies.missing(wholes, questioner.name):
                state.pages[key].finished_by = questioner.name
        return True

    def _keep(self, replies: Replies, part: Named, reply: Reply | SitekbError) -> Failure | None:
        if isinstance(reply, SitekbError):
            return Failure(reason=str(reply), is_error=True)
        if reply.ending is Ending.CUT_OFF and part.halves():
            replies.mark_cut_off(part, self._questioner.name)
        elif reply.ending is Ending.COMPLETE and read_reply(reply.text) is not None:
            when = self.now().isoformat(timespec="seconds")
            stored = StoredReply(text=reply.text, model=self.model_name, extracted_at=when)
            replies.save(part, self._questioner.name, stored)
        else:
            return Failure(reason=_BAD_REPLIES[reply.ending])
        return None

    def _result(self, state: ExtractionState, waiting: dict[str, Version]) -> SyncResult:
        """A bad reply is reported. An error of the service also fails the sync."""
        by_whole = {name.partition("-")[0]: each for name, each in state.failures.items()}
        refused, owed = {}, []
        for key, version in waiting.items():
            failures = [by_whole[name] for name in state.pages[key].passages if name in by_whole]
            if failure := max(failures, key=lambda each: each.is_error, default=None):
                reason = f"Some of its facts were not extracted: {failure.reason}"
                refused[key] = Refusal(digest=version.digest, first_run=state.run_id, reason=reason)
                owed += [key] * failure.is_error
        note = NO_MODEL if self.site.graph and not self.model_name else ""
        return SyncResult(refused, still_owed=owed, note=note, model_usd=state.spent_usd)
