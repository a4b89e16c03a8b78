"""The process in which one query runs, so that a crash or a limit ends only this.

A request comes as JSON on standard input, and the rows or an error go out the same way.
"""

import json
import math
import resource
import sys
from contextlib import suppress
from decimal import Decimal
from importlib import import_module
from typing import Any

MAX_MEMORY_BYTES = 2 << 30  # of address space for data, of which Ladybug reserves about half
MAX_ANSWER_CHARS = 20_000_000
SIZES = {"buffer_pool_size": 384 << 20, "max_db_size": 512 << 20, "max_num_threads": 2}

_NO_MEMORY = "It needs too much memory."
_RENAMED = {"_LABEL": "label", "_NODES": "nodes", "_RELS": "edges"}
_INTERNAL = ("_ID", "_SRC", "_DST")


def answer(path: str, query: str, max_rows: int, seconds: float) -> str:
    ladybug = import_module("ladybug")
    try:
        connection = ladybug.Connection(ladybug.Database(path, read_only=True, **SIZES))
        connection.set_query_timeout(round(seconds * 1000))
        result = connection.execute(query)
        names = result.get_column_names()
        rows = [dict(zip(names, map(_plain, row), strict=True)) for row in result.get_n(max_rows)]
        text = json.dumps({"rows": rows, "total": result.get_num_tuples()}, default=str)
        if len(text) <= MAX_ANSWER_CHARS:
            return text
        error = f"Its rows take more than {MAX_ANSWER_CHARS:,} characters."
    except (RuntimeError, ValueError, OverflowError, MemoryError) as failure:
        error = str(failure).replace("Interrupted", f"It took more than {seconds:g} seconds")
        error = error.replace("std::bad_alloc", _NO_MEMORY) or _NO_MEMORY
    return json.dumps({"error": error})


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        kept = ((str(name), each) for name, each in value.items() if name not in _INTERNAL)
        return {_RENAMED.get(name, name): _plain(each) for name, each in kept}
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    with suppress(ValueError, OSError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    print(answer(**json.load(sys.stdin)))
