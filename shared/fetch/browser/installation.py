"""Whether this machine has a browser that sitekb can drive."""

import os
import shutil
from dataclasses import dataclass
from importlib.util import find_spec

from shared.errors import how_to_install

VARIABLE = "SITEKB_CHROMIUM"
_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_GET_PLAYWRIGHT = f"install the extra `browser` ({how_to_install('browser')})"


@dataclass(frozen=True)
class Installation:
    program: str = ""
    lacks: str = f"{_GET_PLAYWRIGHT} and Chromium"  # what to do, or empty if it is ready


def find_installation() -> Installation:
    named = os.environ.get(VARIABLE, "").strip()
    if named.lower() == "off":
        return Installation(lacks=f"unset {VARIABLE}, which turns the browser off")
    programs = [os.path.expanduser(named)] if named else _PROGRAMS  # noqa: PTH111
    program = next(filter(None, map(shutil.which, programs)), "")
    steps = [] if find_spec("playwright") else [_GET_PLAYWRIGHT]
    if not program:
        steps.append(f"set {VARIABLE} to Chromium's path" if named else "install Chromium")
    return Installation(program, " and ".join(steps))
