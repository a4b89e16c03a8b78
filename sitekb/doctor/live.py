"""Sending one page through a stack, changing it and removing it, to see the real services work."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from uuid import uuid4

from shared.corpus.manifest import Entry, Header, Manifest, load_manifest, save_manifest
from shared.corpus.reports import Report
from shared.errors import Finding
from shared.fetch.brightdata.job import CrawlJob
from shared.index.base import Hit, Query
from shared.index.bedrock import MAX_RESULTS, BedrockIndex
from shared.run.request import Request
from shared.run.state import Run, load_run
from shared.site.settings import Site
from shared.store.keys import SITES, RunKeys, SiteKeys, new_run_id
from sitekb.corpus import Corpus
from sitekb.doctor.facts import Facts
from sitekb.doctor.probes import Probes
from sitekb.doctor.snapshot_facts import LandedSnapshot

_SEARCHES = 8  # over about five minutes, as vectors can be that late
_QUERY_CHARS = 300
_ADDED = "Sitekb added this sentence to test a change."
_SEE_HISTORY = "Read the data source's sync history in the Bedrock console."

_DELIVERED = Finding("live delivery", "ok", "Bright Data delivered to S3 through the stack's role.")
_UNDELIVERED = Finding(
    "live delivery",
    "warning",
    "Bright Data's delivery to S3 failed, so the run downloaded the snapshot instead.",
    "See that the stack's CustomerId is the id of the token's account.",
)
_NORMALIZED = Finding(
    "live normalizer", "ok", "S3 triggered the normalizer, which wrote its receipt."
)
_NORMALIZER_LATE = Finding(
    "live normalizer",
    "warning",
    "The normalizer wrote no receipt in time, so the run read the file itself.",
    "Look at the bucket's event notification, the log group and the dead-letter queue.",
)
_HAS_HTML = Finding("live record", "ok", "The record carries the page's HTML.")
_NO_HTML = Finding(
    "live record",
    "warning",
    "The record has no page_html, so pages are cleaned from Markdown, and less well.",
    'Ask Bright Data about the field, or set fetcher = "direct" or "unlocker".',
)
_FOUND = Finding("live search", "ok", "A search filtered by site finds the page, with its address.")
_NOT_FOUND = Finding(
    "live search",
    "fault",
    "The page is listed as indexed, yet a search filtered by site does not find it.",
    "See that `site` is a filterable key of the vector index, and try again.",
)
_CHANGED = Finding("live change", "ok", "The page was changed, and a search finds its new text.")
_UNCHANGED = Finding(
    "live change", "fault", "The sync passed, yet a search finds only the old text.", _SEE_HISTORY
)


@dataclass(frozen=True)
class LiveTest:
    """A throw-away site of one page. The operator's policy knows such a site by its name."""

    corpus: Corpus
    name: str = field(default_factory=lambda: f"doctor-{uuid4().hex[:8]}")
    facts: Facts = field(default_factory=dict)

    @property
    def retire_command(self) -> str:
        return f"sitekb retire {self.name} --yes{self.corpus.flags}"

    @cached_property
    def probes(self) -> Probes:
        assert isinstance(self.corpus.index, BedrockIndex)
        return Probes(self.corpus.index, self.name, self.facts)

    def send(self, url: str) -> Iterator[Finding]:
        store, delivers = self.corpus.store, self.corpus.accounts.brightdata.destination
        missing_url = f"{url.partition('?')[0].rstrip('/')}/{self.name}"
        seeds = (url, missing_url) if delivers else (url,)
        # Stored as a site's last settings, not sent as a seed: the page may be a real site's too.
        site = Site(name=self.name, seeds=seeds, depth=0, max_pages=len(seeds))
        save_manifest(store, Manifest(Header(site=site)))
        self.probes.write()
        report = self.corpus.execute(Request(site=self.name))
        manifest = load_manifest(store, self.name)
        entries = manifest.entries if manifest else {}
        stored = (entry for entry in entries.values() if entry.published)
        page = min(stored, key=lambda entry: entry.url == missing_url, default=None)
        run = load_run(store, self.name, report.run_id) if page else None
        if page is None or run is None:
            yield _no_page(report, entries.get(url))
            return
        fetcher, paid = run.effective_settings.fetcher, report.paid_requests
        yield Finding("live fetch", "ok", f"The {fetcher} fetcher got it (paid requests: {paid}).")
        if delivers:
            yield from self._check_snapshot(run, missing_url)
        else:
            yield Finding("live delivery", "skipped", "Only the Crawl API delivers to S3.")
        yield _NORMALIZER_LATE if run.reading else _NORMALIZED
        if report.sync != "ok":
            yield _sync_fault("live indexing", report)
            return
        yield Finding("live indexing", "ok", "The job completed and lists the page as indexed.")
        text = (store.get(SiteKeys(self.name).document(page.url)) or b"").decode()
        addresses = (page.url, page.spelling)
        if not self._await(text, lambda hits: any(hit.source_url in addresses for hit in hits)):
            yield _NOT_FOUND
            return
        yield _FOUND
        self.probes.after_first_job()
        yield self._change(page, text)

    def remove(self) -> Finding:
        store, keys = self.corpus.store, SiteKeys(self.name)
        self.probes.delete()
        report = self.corpus.execute(Request(site=self.name, action="retire"))
        if report.status == "ok" and report.sync != "ok":  # another site's job may have the probes
            report = self.corpus.execute(Request(site=self.name, action="sync"))
        if report.status != "ok":
            detail = f"The site {self.name} was not retired cleanly: {report.error}"
            return Finding("live removal", "fault", detail, f"Run `{self.retire_command}`.")
        # Nothing is left to roll back to, and `status` and `sync` must not list it.
        store.delete([*store.keys(keys.landing), *store.keys(f"{SITES}{self.name}/")])
        self.probes.after_last_job()
        if not self._await(_ADDED, lambda hits: not hits):
            detail = f"The site {self.name} was removed, yet a search still finds its text."
            return Finding("live removal", "fault", detail, _SEE_HISTORY)
        return Finding("live removal", "ok", "The page was removed, and no search finds it.")

    def _check_snapshot(self, run: Run, missing_url: str) -> Iterator[Finding]:
        job = CrawlJob.model_validate(run.first_job)
        landed = LandedSnapshot(self.corpus.store, run.keys.wave_landing(1), job)
        yield _UNDELIVERED if landed.was_downloaded else _DELIVERED
        yield _HAS_HTML if any(record.html for record in landed.records) else _NO_HTML
        self.facts.update(landed.facts(self.corpus.accounts.brightdata.api, missing_url))

    def _change(self, page: Entry, text: str) -> Finding:
        """Deliver the page again, with one more sentence under its heading."""
        heading, _, body = text.partition("\n")
        record = {"url": page.url, "markdown": f"{heading}\n\n{_ADDED}\n{body}"}
        run_id = new_run_id(self.corpus.now(), uuid4().hex)
        key = f"{RunKeys(self.name, run_id).wave_landing(0)}changed.jsonl"
        self.corpus.store.put(key, json.dumps(record).encode())
        report = self.corpus.execute(Request(site=self.name, action="ingest", run_id=run_id))
        if report.sync != "ok":
            return _sync_fault("live change", report)
        is_found = self._await(_ADDED, lambda hits: any(_ADDED in hit.text for hit in hits))
        # In a job of their own, or its count of modified documents would not be the page's.
        self.probes.change()
        self.corpus.execute(Request(site=self.name, action="sync"))
        self.probes.after_change()
        return _CHANGED if is_found else _UNCHANGED

    def _await(self, words: str, is_right: Callable[[list[Hit]], bool]) -> bool:
        query = Query(words[:_QUERY_CHARS], MAX_RESULTS, site=self.name)
        for attempt in range(_SEARCHES):
            time.sleep(self.corpus.backoff(attempt - 1) if attempt else 0)
            if is_right(self.probes.index.passages(query)):
                return True
        return False


def _sync_fault(check: str, report: Report) -> Finding:
    return Finding(check, "fault", report.error or "No ingestion job ran.", _SEE_HISTORY)


def _no_page(report: Report, entry: Entry | None) -> Finding:
    own = f"{entry.url}: {str(entry.reason).rstrip('.')}." if entry else ""
    causes = " ".join(dict.fromkeys(filter(None, [own, report.error, *report.alerts.values()])))
    fix = "Put that right, or try another page."
    return Finding("live fetch", "fault", f"No document was stored. {causes}", fix)
