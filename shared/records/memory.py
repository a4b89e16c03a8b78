"""Limits that follow a Lambda function's memory, so that one huge input cannot kill it.

`python -m benchmarks.memory` tests them under a cap. Outside Lambda they are at their widest.
"""

import os

_MB = 2**20
_FUNCTION_MB = int(os.environ.get("AWS_LAMBDA_FUNCTION_MEMORY_SIZE") or 0)
_RESERVED_MB = 160  # for Python, boto3 and the site's manifest
# What cleaning takes at worst. One emoji makes Python hold every copy at four bytes a character.
_BYTES_PER_CHARACTER, _BYTES_PER_MARK = 45, 400
_MARKS = "<\n|[&"  # each may start an element, a line, a cell, a link or an entity
_REMEDY = "(a higher MemoryMb allows more)"


def limit_of(widest_mb: int, *, copies: int) -> tuple[int, str]:
    """Return a limit in bytes of which the function can hold so many copies, and its wording."""
    if not _FUNCTION_MB or (limit_mb := max(1, _FUNCTION_MB // copies)) >= widest_mb:
        return widest_mb * _MB, f"{widest_mb} MB"
    return limit_mb * _MB, f"{limit_mb} MB {_REMEDY}"


def count_of(most: int, *, per_mb: int) -> int:
    """Return how many of something the function can hold."""
    return min(most, _FUNCTION_MB * per_mb) if _FUNCTION_MB else most


def too_large_to_clean(page: str) -> str:
    """Return why this function cannot clean a page's HTML or Markdown, if it cannot."""
    if not _FUNCTION_MB:
        return ""
    needed = len(page) * _BYTES_PER_CHARACTER + sum(map(page.count, _MARKS)) * _BYTES_PER_MARK
    if (needed_mb := _RESERVED_MB + needed // _MB) <= _FUNCTION_MB:
        return ""
    return f"cleaning it may take {needed_mb:,} MB of the {_FUNCTION_MB:,} there are {_REMEDY}"
