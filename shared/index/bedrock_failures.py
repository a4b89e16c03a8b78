"""Read the failure reasons of a Bedrock ingestion job, which are prose with file names in it."""

import json
import re
from collections.abc import Iterable, Iterator

from shared.index.knowledge_base import Failure
from shared.store.keys import SIDECAR_SUFFIX

# A file is named by its URI, or by its bare key. A quote ends it in JSON that was cut off.
_FILE = re.compile(
    r"(?:s3://[^/\s]+/|processing file: *+(?!s3://)|(?<![\w/.-])(?=docs/))([^\s,;\"'\\\])]+)"
)


def failures_in(reasons: Iterable[str]) -> tuple[Failure, ...]:
    return tuple(Failure(reason, _keys(reason)) for reason in dict.fromkeys(_flat(reasons)))


def _flat(reasons: Iterable[object]) -> Iterator[str]:
    """Yield each reason, including those in a JSON list that stands in for one reason."""
    for reason in reasons:
        try:
            decoded = json.loads(reason) if isinstance(reason, str) else reason
        except ValueError:
            decoded = None
        if isinstance(decoded, list):
            yield from _flat(decoded)
        else:
            yield str(reason)


def _keys(reason: str) -> tuple[str, ...]:
    names = (name.rstrip(".:").removesuffix(SIDECAR_SUFFIX) for name in _FILE.findall(reason))
    return tuple(dict.fromkeys(names))
