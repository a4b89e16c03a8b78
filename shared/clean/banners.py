"""Banners: cookie notices and prompts such as "Was this helpful?", near either end of a page."""

import re
from collections.abc import Sequence

from shared.clean.line_features import Line, features, up_to_code
from shared.clean.markdown import in_list_or_table

MAX_BUTTONS = 4
# How far from each end of a page boilerplate is looked for. Words in links do not count.
EDGE_WORDS, MAIN_EDGE_WORDS, MAIN_EDGE_LINES = 100, 20, 200

_BUTTONS = re.compile(
    r"(?:(?:yes|no|thanks|ok|okay|got it|i|accept|agree|allow|reject|decline|deny|all|cookies?"
    r"|manage|settings|preferences|learn more|privacy|policy|close|dismiss|subscribe|ja|nein|oui"
    r"|non|sí|alle|tout|akzeptieren|ablehnen|accepter|refuser|aceptar|rechazar|同意|接受) ?){0,9}"
)
_CONSENT = re.compile(r"accept|agree|allow|got it|ok|akzeptieren|aceptar|同意|接受")


def edge_lines(lines: Sequence[str], has_main: bool) -> list[int]:
    """Return the numbers of the lines near enough to either end to be boilerplate."""
    found: set[int] = set()
    for order in (range(len(lines)), range(len(lines))[::-1]):
        budget = MAIN_EDGE_WORDS if has_main else EDGE_WORDS
        for number, text in up_to_code(lines, order[:MAIN_EDGE_LINES] if has_main else order):
            found.add(number)
            budget -= sum([phrase.size for phrase in features(text).phrases if not phrase.target])
            if budget <= 0:
                break
    return sorted(found)


def banners(lines: Sequence[str], numbers: list[int]) -> set[int]:
    """Return the lines that are worded as a banner, with the buttons that follow each."""
    found: set[int] = set()
    buttons = 0
    near = [features(lines[number]) for number in numbers]
    for number, line, after in zip(numbers, near, [*near[1:], features("")], strict=False):
        if lines[number].startswith("|"):
            buttons = 0
        elif line.banner or (_asks_consent(line, after) and not in_list_or_table(lines[number])):
            found.add(number)
            buttons = MAX_BUTTONS
        elif buttons and _is_buttons(line):
            found.add(number)
            buttons -= 1
        else:
            buttons = 0
    return found


def _asks_consent(line: Line, after: Line) -> bool:
    return "cookie" in line.words and _is_buttons(after) and bool(_CONSENT.search(after.words))


def _is_buttons(line: Line) -> bool:
    return not line.level and _BUTTONS.fullmatch(line.words) is not None
