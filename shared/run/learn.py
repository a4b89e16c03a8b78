"""After fetching: read what is left, learn the site's boilerplate, and apply it to every page."""

import heapq
from collections.abc import Iterator

from shared.clean import boilerplate
from shared.clean.model import Draft
from shared.corpus.manifest import Outcome
from shared.corpus.receipt import read_observations, read_receipt
from shared.normalize.drafts import read_drafts
from shared.normalize.normalizer import File
from shared.run.loose_files import loose_files
from shared.run.run_files import normalize_missing, normalizer_for, run_files, wave_files
from shared.run.state import Context, Phase
from shared.urls import short_hash


def read_remaining(context: Context) -> None:
    """Normalize the files that no wave has read: an ingest's, and loose ones that S3 missed."""
    run = context.run
    if not normalize_missing(context, wave_files(context, run.wave), run.wave):
        return
    loose = [] if run.report.dry_run else loose_files(context.store, run.site)
    if normalize_missing(context, loose, None):
        run.enter(Phase.LEARN)


def learn(context: Context) -> None:
    run = context.run
    context.services.on_progress("Learning what the site repeats", 0, 0)
    with_text: dict[str, list[File]] = {}
    any_not_modified = False
    for file in run_files(context):
        for seen in read_observations(context.store, file.receipt):
            if seen.file:
                continue
            if seen.source:
                with_text.setdefault(seen.url, []).append(file)
            elif seen.outcome is Outcome.PAGE:
                any_not_modified = True

    # By hash, so that the sample depends on neither the order of records nor their files.
    sample = {
        url: with_text[url]
        for url in heapq.nsmallest(boilerplate.SAMPLE_PAGES, with_text, short_hash)
    }
    stored = sum(e.published and not e.file for e in context.load_manifest().entries.values())
    before = run.boilerplate
    is_enough = 2 * len(sample) >= min(boilerplate.SAMPLE_PAGES, stored)
    if sample and (before is None or (is_enough and not run.urls)):
        run.boilerplate = boilerplate.learn(_drafts(context, sample), before)
    needs_text = run.boilerplate != before and any_not_modified and run.action == "crawl"
    run.enter(Phase.REFETCH if needs_text and not run.refetched else Phase.RECLEAN)


def reclean(context: Context) -> None:
    """Finish again, from their drafts, the files that were normalized with another recipe."""
    normalizer = normalizer_for(context, None)
    files = run_files(context)
    for done, file in enumerate(files):
        receipt = read_receipt(context.store, file.receipt)
        if receipt.recipe != normalizer.recipe.name and not receipt.abandoned:
            context.services.on_progress("Cleaning", done, len(files))
            normalizer.reclean(file)
            if context.out_of_time():
                return
    context.run.enter(Phase.CHECK_LOGIN if context.run.logs_in else Phase.COMMIT)


def _drafts(context: Context, sample: dict[str, list[File]]) -> Iterator[Draft]:
    for key in sorted({file.drafts for files in sample.values() for file in files}):
        for _, draft in read_drafts(context.store, key, lambda seen: seen.url in sample):
            if draft:
                yield draft
