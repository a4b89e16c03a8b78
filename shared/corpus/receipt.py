"""A receipt: what one landed file said about each address. It is the normalizer's commit."""

from collections.abc import Iterator
from dataclasses import dataclass

from shared.clean.model import FileFacts, FileLinks
from shared.codes import Reason
from shared.corpus.manifest import STORED, Outcome
from shared.corpus.signs import Kind
from shared.corpus.versions import Version
from shared.store import codec
from shared.store.base import Store


@dataclass(frozen=True, slots=True)
class Observation:
    url: str
    outcome: Outcome
    reason: Reason = STORED
    version: Version | None = None  # None for a page that answered "not modified"
    unstored: Version | None = None  # the text of a page that is marked noindex or out of scope
    suspicion: Reason | None = None  # why either text may not be the page's own
    text_hash: str = ""  # of a rejected page, or of one that is still a draft
    draft_signs: tuple[Kind, ...] = ()  # of such a draft
    target: str = ""  # of a redirect
    is_temporary: bool = False
    is_dead_end: bool = False  # the page has no link that may be followed
    source: str = ""  # the landed file, if the record had text
    spelling: str = ""  # the address that was requested, if that is not `url`
    timestamp: str = ""
    etag: str = ""
    last_modified: str = ""
    file: FileFacts | None = None
    file_links: FileLinks = ()
    media_type: str = ""  # of what was served in place of a page


@dataclass(frozen=True, slots=True)
class Link:
    """Where a link was found."""

    parent: str
    depth: int
    text: str = ""  # a hash of the parent's text, if it has any
    thin: bool = False  # the parent says next to nothing
    wording: str = ""  # of a calendar's page: a hash of its text without the dates
    branches: str = ""  # if the link leads into a subfolder: a hash of all the parent's that do
    spelling: str = ""  # the address to request, if that is not its identity
    label: str = ""  # its text, if the address is new and may turn out to be a file's
    # Set for a guess that the parent was served with a final slash: its relative links.
    unless_found: tuple[str, ...] = ()


class Receipt(codec.Stored):
    """The first line of a receipt. One observation a line follows."""

    file: str
    recipe: str = ""  # of its pages' versions; empty while they have none
    written_at: float = 0
    rows: int = 0
    unread: int = 0  # rows, or the whole file, that could not be read
    abandoned: bool = False  # reading it failed, so it has no observations or drafts
    problems: list[str] = []  # the first few
    links: dict[str, Link] = {}


def read_receipt(store: Store, key: str) -> Receipt:
    with codec.lines(store.open(key), key) as lines:
        return codec.decode(next(lines), Receipt)


def read_observations(store: Store, key: str) -> Iterator[Observation]:
    with codec.lines(store.open(key), key) as lines:
        next(lines)
        for line in lines:
            yield codec.decode(line, Observation)
