"""A Knowledge Base as a consumer of the change feed: run an ingestion job, and check its work.

A job covers every site, and can end COMPLETE having dropped documents without a word. So success
is judged by the failures that name this site's files, and by how the Knowledge Base then holds the
documents that have changed.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from shared.corpus.change_feed import Digests, SyncJob, SyncResult, difference
from shared.corpus.sync_state import Refusal, last_syncs
from shared.errors import Busy, SitekbError
from shared.index.inspection import Clock, Inspection
from shared.index.knowledge_base import Documents, Job, KnowledgeBase, Listed
from shared.models.bedrock_calls import is_transient
from shared.store import codec
from shared.store.base import Store
from shared.store.keys import SIDECAR_SUFFIX, SiteKeys, is_document_key

OUTDATED = "the index still holds its earlier text"

_ABSENT = "the index does not list it as indexed"
_FEW_DOCUMENTS = 3
_MAX_CHECKS = 5  # of documents that may still be catching up with the job


class Applied(codec.Stored):
    identity: str = ""
    digests: dict[str, str] = {}
    unverified: list[str] = []  # keys that a job may have touched since those digests held


@dataclass
class Ingestion:
    store: Store
    knowledge_base: KnowledgeBase
    name: str = "bedrock"
    clock: Clock = time
    keeps_traces = False

    def identity(self) -> str:
        return self.knowledge_base.identity()

    def applied(self, site: str) -> Digests:
        return self._load_applied(site).digests

    def apply(self, site: str, wanted: Digests, job: SyncJob, run_id: str) -> SyncResult:
        if not job.id:
            self._note_changes(site, wanted)
            job.id, job.polls = self.knowledge_base.start_job(site, f"{site}-{run_id}"), 0
        ended = self.knowledge_base.job(job.id)
        if ended.status == "running":
            raise Busy(f"the ingestion job {job.id} is still running")
        if ended.status == "failed":
            reason = ended.failures[0].reason.rstrip(".") if ended.failures else "it was stopped"
            raise SitekbError(f"The ingestion job {job.id} failed: {reason}.")

        applied = self._load_applied(site)
        result = self._verify(site, wanted, applied, job, ended, run_id)
        owed = set(result.still_owed)
        digests = {key: name for key, name in wanted.items() if key not in owed}
        digests |= {key: applied.digests[key] for key in owed & applied.digests.keys()}
        verified = Applied(identity=self.identity(), digests=digests, unverified=sorted(owed))
        codec.save(self.store, self._key(site), verified)
        self.store.delete([self._key(site, "-inspection")])
        return result

    def _note_changes(self, site: str, wanted: Digests) -> None:
        """A job that fails may still take in a page, whose removal must then be checked."""
        applied = self._load_applied(site)
        if unnoted := _changed(wanted, applied).difference(applied.unverified):
            applied.unverified += sorted(unnoted)
            codec.save(self.store, self._key(site), applied)

    def _verify(
        self, site: str, wanted: Digests, applied: Applied, job: SyncJob, ended: Job, run_id: str
    ) -> SyncResult:
        last = last_syncs(self.store, site).get(self.name)
        refused_before = last.refused if last and last.identity == self.identity() else {}
        named = {key for failure in ended.failures for key in failure.keys}
        changed = _changed(wanted, applied)
        # A sync that nothing in the manifest explains, such as an operator's, checks everything.
        keys = (changed or set(wanted)) | (wanted.keys() & {*named, *refused_before})
        among = ended.scanned or len(wanted)

        inspection = codec.load_or_new(self.store, self._key(site, "-inspection"), Inspection)
        if inspection.job_id != job.id:
            inspection = Inspection(job_id=job.id)
            inspection.ask_about(keys, among=among)
            inspection.is_listing |= not changed  # only a listing shows what nobody asks about
        self._read(site, inspection, job)

        present = set(self.store.keys(SiteKeys(site).docs))
        expected = {
            key: wanted[key].partition("-")[2]
            for key in keys & wanted.keys()
            if key in present and key + SIDECAR_SUFFIX in present
        }
        # A file that the manifest does not name is someone else's, or a loose file's.
        listed = {
            key: state
            for key, state in inspection.seen.items()
            if key in expected or (is_document_key(key) and key not in present)
        }
        updates = [key for key in expected if applied.digests.get(key, wanted[key]) != wanted[key]]
        outdated = self._outdated(site, ended, {key: listed.get(key) for key in updates})
        listed |= dict.fromkeys(outdated, Listed("pending", OUTDATED))

        result, unsettled = judge(run_id, ended, expected, listed, refused_before, len(wanted))
        if unsettled and job.checks < _MAX_CHECKS:
            job.polls = job.checks = job.checks + 1
            inspection.ask_about(unsettled, among=among)
            codec.save(self.store, self._key(site, "-inspection"), inspection)
            raise Busy("its listing is still changing")
        return result

    def _read(self, site: str, inspection: Inspection, job: SyncJob) -> None:
        before = inspection.cursor, len(inspection.unread)
        try:
            inspection.read(self.knowledge_base, SiteKeys(site).docs, self.clock)
        except Busy:
            if (inspection.cursor, len(inspection.unread)) != before:
                codec.save(self.store, self._key(site, "-inspection"), inspection)
                job.polls = 0  # a run gives up only on a wait in which nothing moves
            raise

    def _outdated(self, site: str, job: Job, updates: Mapping[str, Listed | None]) -> list[str]:
        """Return the changed documents that are indexed, but were so before they were written."""
        if not job.started:
            return []
        older = {
            key: state.updated
            for key, state in updates.items()
            if state and state.status == "indexed" and state.updated and state.updated < job.started
        }
        # If the job modified just as many, its dates do not follow updates. More are other sites'.
        if len(older) == len(updates) == job.modified:
            return []
        # Another site's job may have taken them in, and a write since our job began is still owed.
        written = self.knowledge_base.written_at(site) if older else {}
        return [key for key, at in older.items() if at < written.get(key, at) <= job.started]

    def _load_applied(self, site: str) -> Applied:
        applied = codec.load_or_new(self.store, self._key(site), Applied)
        return applied if applied.identity == self.identity() else Applied(identity=self.identity())

    def _key(self, site: str, suffix: str = "") -> str:
        return f"{SiteKeys(site).applied}{self.name}{suffix}.json"


def _changed(wanted: Digests, applied: Applied) -> set[str]:
    found = difference(wanted, applied.digests)
    return {*found.written, *found.removed, *applied.unverified}


def judge(
    run_id: str,
    job: Job,
    expected: Mapping[str, str],
    listed: Documents,
    refused_before: Mapping[str, Refusal],
    site_size: int,
) -> tuple[SyncResult, list[str]]:
    """Return a job's result, and the keys that may yet change. `expected` maps keys to digests."""
    named = {key: failure.reason for failure in job.failures for key in failure.keys}
    refused, again, pending = {}, [], []
    for key, digest in expected.items():
        state = listed.get(key)
        if key not in named and state and state.status == "indexed":
            continue
        reason = named.get(key) or (state and state.reason) or _ABSENT
        before = refused_before.get(key)
        first = (before.first_run if before and before.digest == digest else "") or run_id
        if key not in named and state and state.status == "pending":
            pending.append(key)
            first = ""
        elif is_transient(reason):
            first = ""  # the model was busy, which says nothing of the document
        refused[key] = Refusal(digest=digest, first_run=first, reason=reason)
        if first in ("", run_id):  # a bad document is refused in every job, so twice is enough
            again.append(key)
    if len(refused) > max(_FEW_DOCUMENTS, site_size // 2):
        again = list(refused)  # so many are a fault of the index, not of the documents
    lingering = sorted(k for k, v in listed.items() if k not in expected and v.status == "indexed")
    return SyncResult(refused, lingering, sorted(again) + lingering), pending + lingering
