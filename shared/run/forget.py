"""The run that forgets pages. Its commit removes them, as any commit would."""

from contextlib import suppress

from shared.corpus import forgotten
from shared.corpus.lookup import spellings
from shared.corpus.manifest import Header, Manifest, load_manifest
from shared.errors import SettingsError
from shared.run import purge
from shared.run.loose_files import with_loose_files
from shared.run.state import Context, Phase, Run
from shared.store.base import Store
from shared.store.codec import Damaged
from shared.store.keys import SITES, SiteKeys


def put_on_record(store: Store, run: Run) -> None:
    """List the pages before the lock is asked for: a run that holds it then keeps them out."""
    if not (run.urls and all(any(spellings(url)) for url in run.urls)) or run.report.dry_run:
        raise SettingsError("Forgetting needs the pages' addresses in `urls`, and has no dry run.")
    with suppress(Damaged):  # the run will report that
        manifest = load_manifest(store, run.site) or Manifest(Header(site=run.saved_settings))
        forgotten.forget(store, manifest, run.urls, run.started.timestamp(), purge=run.purge)


def begin(context: Context) -> None:
    """List the pages' duplicates, and purge the files that only the crawl function may write."""
    run, store = context.run, context.store
    if not run.forgetting:
        manifest = with_loose_files(context, context.load_manifest())
        forgotten.forget(store, manifest, run.urls, run.started.timestamp(), purge=run.purge)
        listed = forgotten.load_forgotten(store, run.site)
        pages = forgotten.covering(listed, run.urls, manifest.header.site.drop_params)
        run.forgetting = {url: page for url, page in pages.items() if run.purge or not page.purge}
        if run.purge:
            purge.trace(context, manifest, forgotten.kept_out(pages))
        context.save()
    if not run.purge or purge.purge_files(context):
        run.enter(Phase.COMMIT)


def end(context: Context) -> None:
    run = context.run
    if run.purge:
        purge.purge_history(context)
        keys = SiteKeys(run.site)
        for prefix in (keys.docs, keys.landing, f"{SITES}{run.site}/"):
            context.services.delete_noncurrent(prefix)  # all, since any of them may hold the text
    if run.report.status != "failed":
        forgotten.mark_done(context.store, run.site, run.forgetting)
