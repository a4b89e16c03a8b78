"""A run's working files: each wave's targets, its landed files and their receipts."""

from shared.codes import Code
from shared.corpus.manifest import Entry, Outcome
from shared.corpus.receipt import Receipt, read_receipt
from shared.discover.frontier import FrontierState
from shared.fetch.base import Target
from shared.normalize.normalizer import File, Normalizer
from shared.records.record import Record
from shared.run.state import Context, Phase, Run
from shared.store import codec
from shared.store.base import Store
from shared.store.keys import SiteKeys
from shared.urls import identity, short_hash

_MAX_READ_ATTEMPTS = 2


class Targets(codec.Stored):
    targets: list[Target] = []
    depths: dict[str, int] = {}
    robots: dict[str, str] = {}
    fetches_before: int = 0
    fetches_expected: int = 0


def load_targets(context: Context, wave: int) -> Targets:
    return codec.load_or_new(context.store, context.run.keys.targets(wave), Targets)


def load_frontier(context: Context) -> FrontierState:
    return (
        codec.load(context.store, context.run.keys.frontier(context.run.wave), FrontierState)
        or FrontierState()
    )


def run_file(run: Run, wave: int, key: str) -> File:
    name = short_hash(key)
    return File(key, f"{run.keys.wave_receipts(wave)}{name}.jsonl.gz", run.keys.drafts(name))


def wave_files(context: Context, wave: int) -> list[File]:
    run = context.run
    if run.action == "reprocess":
        entries = context.load_manifest().entries.values()
        sources = {entry.source for entry in entries if can_reprocess(entry)}
        keys = sources.intersection(context.store.keys(SiteKeys(run.site).landing))
    else:
        keys = set(context.store.keys(run.keys.wave_landing(wave)))
    return [run_file(run, wave, key) for key in sorted(keys)]


def run_files(context: Context) -> list[File]:
    """Return the run's files that have receipts."""
    run = context.run
    written = set(context.store.keys(run.keys.receipts))
    waves = sorted({int(key.removeprefix(run.keys.receipts).partition("/")[0]) for key in written})
    files = [f for wave in waves for f in wave_files(context, wave) if f.receipt in written]
    if run.phase is not Phase.COMMIT:
        return files
    # A delivery that the run gave up on, and downloaded instead, may be read after `reclean`.
    recipe = run.recipe.name
    receipts = ((file, read_receipt(context.store, file.receipt)) for file in files)
    return [file for file, receipt in receipts if receipt.recipe == recipe or receipt.abandoned]


def set_aside(store: Store, file: File, problem: str) -> None:
    """Give a file a receipt without reading it."""
    receipt = Receipt(file=file.key, unread=1, problems=[problem], abandoned=True)
    store.put(file.receipt, codec.pack([receipt]))


def can_reprocess(entry: Entry) -> bool:
    """A page that has since gone or been refused must not be revived by its old record."""
    if entry.version:
        return bool(entry.source) and not entry.is_leaving and not entry.held
    is_the_cleaners_word = entry.reason.code not in (Code.NOTICE, Code.HOLLOW, Code.DOUBTFUL)
    return bool(entry.source) and entry.outcome is Outcome.REJECTED and is_the_cleaners_word


def normalizer_for(context: Context, wave: int | None) -> Normalizer:
    """Return the normalizer for the files of a wave or, with None, for those of no wave."""
    run, manifest = context.run, context.load_manifest()

    def is_stored_source(record: Record, file: str) -> bool:
        url = identity(record.served, run.effective_settings.drop_params)
        entry, has_text = manifest.entries.get(url or ""), bool(record.html or record.markdown)
        return entry is not None and has_text and entry.source == file and can_reprocess(entry)

    targets = Targets() if wave is None else load_targets(context, wave)
    return Normalizer(
        context.store,
        run.recipe,
        manifest,
        run.started,
        depths=targets.depths,
        spellings={target.url: target.spelling for target in targets.targets},
        accepts=is_stored_source if run.action == "reprocess" and wave is not None else None,
        knows_boilerplate=run.boilerplate is not None,
        dry_run=run.report.dry_run,
    )


def normalize_missing(context: Context, files: list[File], wave: int | None) -> bool:
    """Normalize here what has no receipt, and tell whether there was time for all of it."""
    run, store = context.run, context.store
    folder = SiteKeys(run.site).inbox if wave is None else run.keys.wave_receipts(wave)
    written = set(store.keys(folder)) if files else set()
    if not (missing := [file for file in files if file.receipt not in written]):
        return True
    normalizer = normalizer_for(context, wave)
    for done, file in enumerate(missing):
        if done and context.out_of_time():
            return False
        if not normalizer.depths:
            context.services.on_progress("Reading", done, len(missing))
        # Counted first: a file that kills its function must not fail the site run after run.
        run.read_attempts = run.read_attempts + 1 if run.reading == file.key else 1
        run.reading = file.key
        context.save()
        if run.read_attempts > _MAX_READ_ATTEMPTS:
            set_aside(store, file, "it ran out of time or memory; split it into smaller files")
        else:
            normalizer.normalize(file)
    return True
