"""The process's entry point."""

import gc
import os


def start() -> int:
    # Imports and pages make many objects and few cycles: look for those seldom, and not at exit.
    gc.set_threshold(100_000)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # or it reads every installed package
    from sitekb.cli import main

    status = main()
    gc.freeze()
    return status


if __name__ == "__main__":
    raise SystemExit(start())
