"""The process's entry point."""

import gc


def start() -> int:
    # Imports and pages make many objects and few cycles: look for those seldom, and not at exit.
    gc.set_threshold(100_000)
    from sitekb.cli import main

    status = main()
    gc.freeze()
    return status


if __name__ == "__main__":
    raise SystemExit(start())
