"""Checking a deployed stack, and sending one page through it to see the real services work."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from uuid import uuid4

from shared.corpus.manifest import Entry, Header, Manifest, load_manifest, save_manifest
from shared.corpus.reports import Report
from shared.errors import Finding, SitekbError, faults
from shared.index.base import Query
from shared.records.deliveries import read_records
from shared.records.record import Record
from shared.run.request import Request
from shared.run.state import load_run
from shared.runtime.preflight import asking_aws
from shared.site.settings import Site
from shared.store.keys import SITES, SiteKeys
from sitekb.corpus import Corpus
from sitekb.deployment import StackCorpus
from sitekb.doctor.settings_checks import check_settings
from sitekb.output import say, warn

_SEARCHES = 8  # over about five minutes, as vectors can be that late
_QUERY_CHARS = 300
_DOWNLOADED = ("part-", "again-")  # how the Crawl API fetcher names what it lands itself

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


def check_stack(corpus: Corpus, url: str | None) -> list[Finding]:
    assert isinstance(corpus, StackCorpus)
    findings: list[Finding] = []
    with asking_aws("settings or token", findings):
        findings.extend(check_settings(corpus))
    findings += corpus.environment.check_knowledge_base(corpus.session)
    if url and faults(findings):
        findings.append(Finding("live", "unchecked", "No page is sent while there is a fault."))
    elif url:
        test = SmokeTest(corpus, f"doctor-{uuid4().hex[:8]}")
        say(f"Sending {url} through {corpus.stack}, as the throw-away site {test.name}.", err=True)
        try:
            with asking_aws("live", findings):
                findings.extend(test.send(url))
            findings.append(test.remove())
        except BaseException:
            warn(f"Once its run has ended, `{test.retire_command}` removes that site.")
            raise
    return findings


@dataclass(frozen=True)
class SmokeTest:
    """A throw-away site of one page."""

    corpus: Corpus
    name: str

    @property
    def retire_command(self) -> str:
        return f"sitekb retire {self.name} --yes{self.corpus.flags}"

    def send(self, url: str) -> Iterator[Finding]:
        # Stored as a site's last settings, not sent as a seed: the page may be a real site's too.
        site = Site(name=self.name, seeds=(url,), depth=0, max_pages=1)
        store = self.corpus.store
        save_manifest(store, Manifest(Header(site=site)))
        report = self.corpus.execute(Request(site=self.name))
        manifest = load_manifest(store, self.name)
        entries = manifest.entries if manifest else {}
        page = next((entry for entry in entries.values() if entry.published), None)
        run = load_run(store, self.name, report.run_id) if page else None
        if page is None or run is None:
            yield _no_page(report, entries.get(url))
            return
        fetcher, paid = run.effective_settings.fetcher, report.paid_requests
        detail = f"The {fetcher} fetcher got {page.url} (paid requests: {paid})."
        yield Finding("live fetch", "ok", detail)
        if self.corpus.accounts.brightdata.destination:
            landed = (key.rpartition("/")[2] for key in store.keys(run.keys.landing))
            yield _UNDELIVERED if any(n.startswith(_DOWNLOADED) for n in landed) else _DELIVERED
            yield self._check_record(page)
        else:
            yield Finding("live delivery", "skipped", "Only the Crawl API delivers to S3.")
        yield _NORMALIZER_LATE if run.reading else _NORMALIZED
        if report.sync == "ok":
            yield Finding("live indexing", "ok", "The job completed and lists the page as indexed.")
            yield self._check_search(page)
        else:
            fix = "Read the data source's sync history in the Bedrock console."
            yield Finding("live indexing", "fault", report.error or "No ingestion job ran.", fix)

    def remove(self) -> Finding:
        report = self.corpus.execute(Request(site=self.name, action="retire"))
        if report.status != "ok":
            detail = f"The site {self.name} was not retired cleanly: {report.error}"
            return Finding("live removal", "fault", detail, f"Run `{self.retire_command}`.")
        # Nothing is left to roll back to, and `status` and `sync` must not list it.
        store = self.corpus.store
        store.delete(list(store.keys(f"{SITES}{self.name}/")))
        return Finding("live removal", "ok", f"Nothing of {self.name} is left in the index.")

    def _check_record(self, page: Entry) -> Finding:
        if stream := self.corpus.store.open(page.source):
            with closing(stream):
                if any(isinstance(row, Record) and row.html for row in read_records(stream)):
                    return Finding("live record", "ok", "The record carries the page's HTML.")
        return Finding(
            "live record",
            "warning",
            "The record has no page_html, so pages are cleaned from Markdown, and less well.",
            'Ask Bright Data about the field, or set fetcher = "direct" or "unlocker".',
        )

    def _check_search(self, page: Entry) -> Finding:
        document = self.corpus.store.get(SiteKeys(self.name).document(page.url)) or b""
        query = Query(document.decode()[:_QUERY_CHARS], site=self.name)
        for attempt in range(_SEARCHES):
            time.sleep(self.corpus.backoff(attempt - 1) if attempt else 0)
            try:
                hits = self.corpus.index.search(query)
            except SitekbError as error:
                return Finding("live search", "unchecked", str(error))
            if any(hit.source_url in (page.url, page.spelling) for hit in hits):
                detail = "A search filtered by site finds the page, with its address."
                return Finding("live search", "ok", detail)
        return Finding(
            "live search",
            "fault",
            "The page is listed as indexed, yet a search filtered by site does not find it.",
            "See that `site` is a filterable key of the vector index, and try again.",
        )


def _no_page(report: Report, entry: Entry | None) -> Finding:
    own = f"{entry.url}: {str(entry.reason).rstrip('.')}." if entry else ""
    causes = " ".join(dict.fromkeys(filter(None, [own, report.error, *report.alerts.values()])))
    fix = "Put that right, or try another page."
    return Finding("live fetch", "fault", f"No document was stored. {causes}", fix)
