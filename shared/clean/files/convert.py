"""Converting a file in a child process, which a bad file can crash, hang or fill without harm.

The child is a plain subprocess, as Lambda has no shared memory for multiprocessing's pools. It
takes one file at a time and stays for the next, since starting it costs as much as twenty pages.
"""

import atexit
import json
import os
import subprocess
import sys
from collections.abc import Collection
from contextlib import suppress
from threading import Lock, Timer

from shared.clean.files.result import MAX_SECONDS, Converted, Unconvertible
from shared.codes import Code
from shared.records.memory import limit_of

MAX_FILE_BYTES, FILE_LIMIT = limit_of(50, copies=20)
MAX_MEMORY_BYTES, MEMORY_LIMIT = limit_of(2048, copies=2)
_LARGE_BYTES = 2 * 2**20  # after such a file the child ends, to give its memory back


class Converter:
    def __init__(self, seconds: float = MAX_SECONDS, memory_bytes: int = MAX_MEMORY_BYTES) -> None:
        self._seconds, self._memory_bytes = seconds, memory_bytes
        self._child: subprocess.Popen[bytes] | None = None
        self._lock = Lock()

    def convert(self, data: bytes, wanted: Collection[str], claimed: str = "") -> Converted:
        """Return a file's Markdown, or raise Unconvertible.

        `wanted` and `claimed` are names such as "pdf". The claim, which is that of an extension
        or a header, counts only for text, whose bytes do not tell its type.
        """
        if len(data) > MAX_FILE_BYTES:
            raise Unconvertible(Code.FILE_TOO_BIG, f"larger than {FILE_LIMIT}")
        with self._lock:
            request = {"size": len(data), "wanted": list(wanted), "claimed": claimed}
            try:
                answer = json.loads(self._ask(json.dumps(request).encode() + b"\n", data))
            except BaseException:
                self.close()
                raise
            if len(data) > _LARGE_BYTES or answer.get("code") == Code.FILE_TOO_BIG:
                self.close()
        if "code" in answer:
            raise Unconvertible(Code(answer["code"]), answer["detail"])
        return Converted(**answer)

    def close(self) -> None:
        if child := self._child:
            self._child = None
            child.kill()
            with suppress(BrokenPipeError), child:  # closes its pipes, and waits for it
                pass

    def _ask(self, request: bytes, data: bytes) -> bytes:
        if self._child and self._child.poll() is not None:
            self.close()
        child = self._child = self._child or self._start()
        assert child.stdin
        assert child.stdout
        deadline = Timer(self._seconds, child.kill)
        deadline.daemon = True
        deadline.start()
        try:
            with suppress(BrokenPipeError):
                child.stdin.writelines([request, data])
                child.stdin.flush()
            if (line := child.stdout.readline()).endswith(b"\n"):
                return line
            if child.wait() and deadline.finished.wait(0.1):
                raise Unconvertible(Code.FILE_TOO_BIG, f"it takes over {self._seconds:g} seconds")
            cause = f"its converter stopped on it, or needs more memory than {MEMORY_LIMIT}"
            raise Unconvertible(Code.DAMAGED, cause)
        finally:
            deadline.cancel()

    def _start(self) -> subprocess.Popen[bytes]:
        # No credential reaches it. Lambda's Python finds its own library by LD_LIBRARY_PATH.
        environment = {
            "PYTHONPATH": os.pathsep.join(folder or os.curdir for folder in sys.path),
            "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", ""),
        }
        limits = (str(self._memory_bytes), str(int(self._seconds)))
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "shared.clean.files.child", *limits],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={name: value for name, value in environment.items() if value},
        )


_CONVERTER = Converter()
atexit.register(_CONVERTER.close)
convert = _CONVERTER.convert
