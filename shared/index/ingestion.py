"""A Knowledge Base as a consumer of the change feed: run an ingestion job, and check its work.

A job covers every site, and can end COMPLETE having dropped documents without a word. So success
is judged by the failures that name this site's files, and by what the Knowledge Base then lists.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

from shared.corpus.change_feed import Busy, Digests, SyncJob, SyncResult
from shared.corpus.sync_state import Refusal, last_syncs
from shared.errors import SitekbError
from shared.store import codec
from shared.store.base import Store
from shared.store.keys import SIDECAR_SUFFIX, SiteKeys, is_document_key

_FEW_DOCUMENTS = 3
_MAX_CHECKS = 5  # of a listing that may still be catching up with the job


@dataclass(frozen=True)
class Failure:
    reason: str
    keys: tuple[str, ...] = ()  # the documents that it names, as `docs/<site>/<slug>.md`


@dataclass(frozen=True)
class Job:
    status: Literal["running", "complete", "failed"]
    failures: tuple[Failure, ...] = ()


@dataclass(frozen=True)
class Listed:
    """How the index holds one document."""

    status: Literal["indexed", "pending", "refused"]
    reason: str = ""


class KnowledgeBase(Protocol):
    def identity(self) -> str: ...

    def start_job(self, site: str, token: str) -> str:
        """Start bringing at least `docs/<site>/` up to date. A repeated token starts nothing."""

    def job(self, job_id: str) -> Job: ...

    def documents(self, site: str) -> dict[str, Listed]:
        """Map the keys of the site's documents that it knows to their state."""


class Applied(codec.Stored):
    digests: dict[str, str] = {}


@dataclass
class Ingestion:
    store: Store
    knowledge_base: KnowledgeBase
    name: str = "bedrock"
    keeps_traces = False

    def identity(self) -> str:
        return self.knowledge_base.identity()

    def applied(self, site: str) -> Digests:
        return codec.load_or_new(self.store, self._key(site), Applied).digests

    def apply(self, site: str, wanted: Digests, job: SyncJob, run_id: str) -> SyncResult:
        if not job.id:
            job.id, job.polls = self.knowledge_base.start_job(site, f"{site}-{run_id}"), 0
        ended = self.knowledge_base.job(job.id)
        if ended.status == "running":
            raise Busy(f"the ingestion job {job.id} is still running")
        if ended.status == "failed":
            reason = ended.failures[0].reason.rstrip(".") if ended.failures else "it was stopped"
            raise SitekbError(f"The ingestion job {job.id} failed: {reason}.")

        result, is_final = self._check(site, wanted, ended, run_id)
        if not is_final and job.checks < _MAX_CHECKS:
            job.polls = job.checks = job.checks + 1
            raise Busy("its listing is still changing")
        if not result.still_owed:
            codec.save(self.store, self._key(site), Applied(digests=dict(wanted)))
        return result

    def _check(self, site: str, wanted: Digests, job: Job, run_id: str) -> tuple[SyncResult, bool]:
        present = set(self.store.keys(SiteKeys(site).docs))
        # A file that the manifest does not name is someone else's, or a loose file's.
        listed = {
            key: state
            for key, state in self.knowledge_base.documents(site).items()
            if key in wanted or (is_document_key(key) and key not in present)
        }
        expected = {
            key: name.partition("-")[2]
            for key, name in wanted.items()
            if key in present and key + SIDECAR_SUFFIX in present
        }
        last = last_syncs(self.store, site).get(self.name)
        refused_before = last.refused if last and last.identity == self.identity() else {}
        return judge(run_id, job, expected, listed, refused_before)

    def _key(self, site: str) -> str:
        return f"{SiteKeys(site).applied}{self.name}.json"


def judge(
    run_id: str,
    job: Job,
    expected: Mapping[str, str],
    listed: Mapping[str, Listed],
    refused_before: Mapping[str, Refusal],
) -> tuple[SyncResult, bool]:
    """Return a job's result, and whether it is final. `expected` maps keys to digests."""
    named = {key: failure.reason for failure in job.failures for key in failure.keys}
    refused, again, any_pending = {}, [], False
    for key, digest in expected.items():
        state = listed.get(key)
        if key not in named and state and state.status == "indexed":
            continue
        pending = key not in named and state is not None and state.status == "pending"
        any_pending |= pending
        reason = (
            named.get(key) or (state and state.reason) or "the index does not list it as indexed"
        )
        before = refused_before.get(key)
        first = before.first_run if before and before.digest == digest else ""
        first = "" if pending else first or run_id
        refused[key] = Refusal(digest=digest, first_run=first, reason=reason)
        if first in ("", run_id):  # a bad document is refused in every job, so twice is enough
            again.append(key)
    if len(refused) > max(_FEW_DOCUMENTS, len(expected) // 2):
        again = list(refused)  # so many are a fault of the index, not of the documents
    lingering = sorted(k for k, v in listed.items() if k not in expected and v.status == "indexed")
    return SyncResult(refused, lingering, sorted(again) + lingering), not (any_pending or lingering)
