"""Sync: start an ingestion job if one is owed, check what it really did, and evaluate."""

from collections.abc import Callable
from functools import wraps

from shared.corpus.lookup import Lookup
from shared.corpus.sync_state import Synced, is_owed, load_synced, owed_token
from shared.errors import SitekbError
from shared.index import evaluate as golden
from shared.index.base import Busy, Job
from shared.index.verdict import Verdict, judge
from shared.run.services import DEFAULT_POLL_SECONDS
from shared.run.state import Context, Phase
from shared.store import codec
from shared.store.keys import SIDECAR_SUFFIX, SiteKeys, is_document_key

# With back-off, about 4 hours for other jobs to end, and 28 for our own.
MAX_POLLS = {Phase.SYNC: 60, Phase.VERIFY: 340, Phase.EVALUATE: 10}

_CHECKS_OF_THE_LISTING = 5
_GOLDEN_K = 5

PhaseFunction = Callable[[Context], float | None]


def _retry_while_busy(phase: PhaseFunction) -> PhaseFunction:
    """Wait while the index is busy. Giving up, or any lasting error, leaves the sync owed."""

    @wraps(phase)
    def wrapped(context: Context) -> float | None:
        run = context.run
        try:
            return phase(context)
        except Busy as error:
            if run.polls < MAX_POLLS[run.phase]:
                return context.poll_again()
            cause = f"Gave up waiting for the index ({str(error).rstrip('.')})."
        except SitekbError as error:
            cause = str(error)
        if run.phase is Phase.EVALUATE:
            run.report.alerts["EvaluationsFailed"] = f"The golden set could not be run: {cause}"
        else:
            run.report.sync = "failed"
            run.report.alerts["SyncsFailed"] = f"{cause} To try again now: sitekb sync {run.site}"
            run.report.status, run.report.error = "failed", run.report.error or cause
        run.enter(Phase.FINISH)
        return None

    return wrapped


@_retry_while_busy
def start(context: Context) -> None:
    run, store, index = context.run, context.store, context.services.index
    site = run.site
    if run.report.action != "sync" and not is_owed(store, site, index.identity()):
        run.enter(Phase.FINISH)
        return
    if run.sync_token is None:
        # Stored before the job starts, because a repeated start returns the first job.
        run.sync_token = owed_token(store, site)
        context.save()
    context.services.on_progress("Indexing", 0, 0)
    run.job_id = index.start_job(site, f"{site}-{run.id}")
    run.enter(Phase.VERIFY)


@_retry_while_busy
def verify(context: Context) -> float | None:
    run, store, index = context.run, context.store, context.services.index
    site = run.site
    job = index.job(run.job_id)
    if job.status == "running":
        raise Busy(f"the ingestion job {run.job_id} is still running")
    if job.status == "failed":
        reason = job.failures[0].reason.rstrip(".") if job.failures else "it was stopped"
        raise SitekbError(f"The ingestion job {run.job_id} failed: {reason}.")

    synced = load_synced(store, site)
    verdict = _judge(context, job, synced)
    if verdict.unsettled and run.listing_checks < _CHECKS_OF_THE_LISTING:
        run.listing_checks += 1
        return context.services.backoff(run.listing_checks)

    owing = verdict.worth_another_job
    paid = None if owing else run.sync_token
    result = Synced(token=paid, index=index.identity(), refused=verdict.refused)
    codec.save(store, SiteKeys(site).synced, result)
    pages = _name_pages(context, verdict)
    if owing:
        raise SitekbError(f"The sync left {len(owing)} documents wrong, such as {pages[owing[0]]}.")
    run.report.sync = "ok"
    if not run.effective_settings.golden or run.report.action == "retire":
        run.enter(Phase.FINISH)
        return None
    run.enter(Phase.EVALUATE)
    return index.settle_seconds * context.services.poll_seconds / DEFAULT_POLL_SECONDS


@_retry_while_busy
def evaluate(context: Context) -> None:
    run, store, index = context.run, context.store, context.services.index
    site = run.effective_settings
    resolve = Lookup(store, site.name).resolve
    result = golden.evaluate(index, site.golden, k=_GOLDEN_K, resolve=resolve, site=site.name)
    run.report.hit_rate = result.hit_rate
    if result.falls_under(site.min_hit_rate):
        run.report.alerts["EvaluationsFailed"] = (
            f"Only {result.hit_rate:.0%} of the golden questions find their page, under the "
            f"minimum of {site.min_hit_rate:.0%}. To undo the last change: "
            f"sitekb rollback {site.name}"
        )
    else:
        golden.save_floor(store, index, result)
    run.enter(Phase.FINISH)


def _judge(context: Context, job: Job, synced: Synced) -> Verdict:
    site, index = context.run.site, context.services.index
    keys = SiteKeys(site)
    expected = {keys.document(url): version.digest for url, version in context.manifest.documents()}
    present = set(context.store.keys(keys.docs))
    # A file that the manifest does not name is someone else's, or a loose file's.
    listed = {
        key: state
        for key, state in index.documents(site).items()
        if key in expected or (is_document_key(key) and key not in present)
    }
    complete = {k: v for k, v in expected.items() if k in present and k + SIDECAR_SUFFIX in present}
    earlier = synced.refused if synced.index == index.identity() else {}
    return judge(context.run.id, job, complete, listed, earlier)


def _name_pages(context: Context, verdict: Verdict) -> dict[str, str]:
    """Put each wrong document in the report by its page's address, and return those lines."""
    if not verdict.refused and not verdict.lingering:
        return {}
    keys = SiteKeys(context.run.site)
    urls = {keys.document(url): url for url in context.manifest.entries}
    reasons = {key: refusal.reason.rstrip(".") for key, refusal in verdict.refused.items()}
    reasons |= dict.fromkeys(verdict.lingering, "removed, but still indexed")
    lines = {key: f"{urls.get(key, key)} ({reason})" for key, reason in reasons.items()}
    context.run.report.note(*(f"Not synced: {line}" for line in lines.values()))
    return lines
