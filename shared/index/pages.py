"""A document of `docs/`, as the local indexes read it."""

from dataclasses import dataclass
from typing import Any

from shared.corpus.document import DocumentFiles, full_url, read_sidecar
from shared.index.chunks import Chunk, chunks
from shared.store.base import Store
from shared.store.keys import SIDECAR_SUFFIX


@dataclass(frozen=True)
class PageToIndex:
    key: str
    version: str
    attributes: dict[str, Any]  # its sidecar's, with the whole address
    passages: list[Chunk]

    @property
    def title(self) -> str:
        return str(self.attributes["title"])


def read_page(store: Store, key: str) -> PageToIndex | None:
    """Return None if it is gone, or if sitekb did not write it."""
    document, sidecar = store.get(key), store.get(key + SIDECAR_SUFFIX)
    if not (document and sidecar and (attributes := read_sidecar(sidecar))):
        return None
    text = document.decode(errors="replace")
    attributes["source_url"] = full_url(attributes["source_url"], text)
    return PageToIndex(
        key, DocumentFiles(document, sidecar).version_name(), attributes, list(chunks(text))
    )
