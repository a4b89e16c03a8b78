"""The child process of `convert.py`: a line of JSON and a file come in, and a line goes out."""

import json
import os
import resource
import signal
import sys
from contextlib import suppress
from dataclasses import asdict

from shared.clean.files.converters import to_markdown
from shared.clean.files.result import Unconvertible
from shared.codes import Code


def main(memory_bytes: int, seconds: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a library prints must not pass for an answer
    while line := sys.stdin.buffer.readline():
        signal.alarm(seconds + 10)  # in case the parent, which keeps the deadline, has died
        request = json.loads(line)
        answer = _answer(request["size"], request["wanted"], request["claimed"])
        print(json.dumps(answer), file=answers, flush=True)
        signal.alarm(0)


def _answer(size: int, wanted: list[str], claimed: str) -> dict[str, str]:
    try:
        return asdict(to_markdown(sys.stdin.buffer.read(size), wanted, claimed))
    except Unconvertible as error:
        return {"code": error.code, "detail": error.detail}
    except MemoryError:
        return {"code": Code.FILE_TOO_BIG, "detail": "it needs too much memory"}


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
