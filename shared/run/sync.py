"""Sync: bring each consumer of the change feed up to date, then run the golden set."""

from shared.corpus.change_feed import (
    Consumer,
    SyncJob,
    SyncProgress,
    SyncResult,
    digests,
    is_behind,
)
from shared.corpus.lookup import Lookup
from shared.corpus.sync_state import LastSync, owed_token, save_last_sync
from shared.errors import Busy, SitekbError
from shared.index import evaluate as golden
from shared.run.consumers import consumers_of
from shared.run.services import DEFAULT_POLL_SECONDS
from shared.run.state import Context, Phase
from shared.store.keys import SiteKeys

# With back-off, about 4 hours for other sites' jobs to end, and 28 for our own.
POLLS_TO_START, POLLS_TO_END = 60, 340
POLLS_TO_EVALUATE = 10
_GOLDEN_K = 5


def sync(context: Context) -> float | None:
    run, services = context.run, context.services
    consumers = consumers_of(services, run.site, run.effective_settings)
    if not run.syncs:
        _open_jobs(context, consumers)
    jobs = [(each, job) for each in consumers if (job := run.syncs.get(each.name))]
    unfinished = [_advance(context, consumer, job) for consumer, job in jobs if not job.done]
    if progress := next(filter(None, unfinished), None):
        services.on_progress(*progress)
        for _, job in jobs:
            job.polls = 0  # these polls came with no wait between them
        return None
    if waiting := [job for _, job in jobs if not job.done]:
        return services.backoff(min(job.polls for job in waiting) - 1)

    has_questions = run.effective_settings.golden and run.action != "retire"
    if run.report.sync == "ok" and has_questions and services.index:
        run.enter(Phase.EVALUATE)
        return services.index.lag_seconds * services.poll_seconds / DEFAULT_POLL_SECONDS
    run.enter(Phase.FINISH)
    return None


def _open_jobs(context: Context, consumers: list[Consumer]) -> None:
    run, store = context.run, context.store
    for consumer in consumers:
        try:
            is_needed = is_behind(store, context.load_manifest(), consumer)
        except SitekbError:
            is_needed = True  # its own job will put that right, or report it
        if is_needed or run.action == "sync" or (run.purge and consumer.keeps_traces):
            run.syncs[consumer.name] = SyncJob(token=owed_token(store, run.site), purge=run.purge)
    if run.syncs:
        context.services.on_progress("Indexing", 0, 0)
        context.save()  # before a job starts, because a repeated start returns the first job


def _advance(context: Context, consumer: Consumer, job: SyncJob) -> SyncProgress | None:
    """A consumer that fails, or stays busy too long, remains owed and holds up no other."""
    run, report = context.run, context.run.report
    try:
        result = consumer.apply(run.site, digests(context.load_manifest()), job, run.id)
        if result.unfinished:
            return result.unfinished
        cause = _record(context, consumer, job, result)
    except Busy as error:
        job.polls += 1
        if job.polls <= (POLLS_TO_END if job.id else POLLS_TO_START):
            return None
        cause = f"Gave up waiting for the index ({str(error).rstrip('.')})."
    except SitekbError as error:
        cause = str(error)
    job.done = True
    if cause:
        report.sync, report.status, report.error = "failed", "failed", report.error or cause
        report.alerts.setdefault("SyncsFailed", cause)
    elif report.sync != "failed":
        report.sync = "ok"
    return None


def _record(context: Context, consumer: Consumer, job: SyncJob, result: SyncResult) -> str:
    """Store and report how a sync ended. Return why it failed, if it did."""
    site, owed = context.run.site, result.still_owed
    token = None if owed else job.token
    last = LastSync(token=token, identity=consumer.identity(), refused=result.refused)
    save_last_sync(context.store, site, consumer.name, last)

    wrong = {key: refusal.reason.rstrip(".") for key, refusal in result.refused.items()}
    wrong |= dict.fromkeys(result.lingering, "removed, but still indexed")
    keys = SiteKeys(site)
    urls = {keys.document(url): url for url in context.load_manifest().entries} if wrong else {}
    pages = {key: f"{urls.get(key, key)} ({why})" for key, why in wrong.items()}
    context.run.report.note(*(f"Not synced: {page}" for page in pages.values()))
    context.run.report.note(*filter(None, [result.note]))
    context.run.report.model_usd += round(result.model_usd, 6)
    return f"The sync left {len(owed)} documents wrong, such as {pages[owed[0]]}." if owed else ""


def evaluate(context: Context) -> float | None:
    try:
        _evaluate(context)
    except SitekbError as error:
        if isinstance(error, Busy) and context.run.polls < POLLS_TO_EVALUATE:
            return context.poll_again()
        context.run.report.alerts["EvaluationsFailed"] = f"The golden set could not be run: {error}"
    context.run.enter(Phase.FINISH)
    return None


def _evaluate(context: Context) -> None:
    run, store, index = context.run, context.store, context.services.index
    assert index
    site, resolve = run.effective_settings, Lookup(store, run.site).resolve
    result = golden.evaluate(index, site.golden, k=_GOLDEN_K, resolve=resolve, site=site.name)
    run.report.hit_rate = result.hit_rate
    if result.falls_under(site.min_hit_rate):
        run.report.alerts["EvaluationsFailed"] = (
            f"Only {result.hit_rate:.0%} of the golden questions find their page, under the "
            f"minimum of {site.min_hit_rate:.0%}."
        )
    else:
        golden.save_floor(store, index, result)
