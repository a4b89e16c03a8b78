"""A run's notes of what earlier runs have handed on to it."""

from shared.fetch.base import Progress
from shared.run.state import Context
from shared.store import codec


class HandedOn(codec.Stored):
    places: dict[str, tuple[str, int]] = {}  # each page's landed file, and its record's position
    read: set[str] = set()  # the files that have been looked through
    tried: set[str] = set()  # the runs whose snapshots have been asked for
    progress: Progress | None = None  # of the snapshot that is being landed


def load_handed_on(context: Context) -> HandedOn:
    return codec.load_or_new(context.store, _key(context), HandedOn)


def save_handed_on(context: Context, handed_on: HandedOn) -> None:
    codec.save(context.store, _key(context), handed_on)


def _key(context: Context) -> str:
    return f"{context.run.keys.scratch}handed-on.json"
