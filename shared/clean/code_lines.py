"""Listings that have an element for each line, which CSS numbers, colours and breaks."""

import re

from turbohtml import Element, Text

from shared.clean import markup
from shared.clean.nearby import children, text_after, text_before

_ROW = re.compile(r"flex|grid|table|block")
_GUTTER = re.compile(r"select|line|gutter|width|right|table-cell|\bln\b")


def prepare_rows(block: Element) -> None:
    """Take away the number that opens each row, and end each row with a line break."""
    is_numbered = next(block.stripped_strings, "").isdecimal()
    if not is_numbered and "\n" in block.text.strip():
        return
    rows = children(block)
    while (
        len(rows) == 1 and rows[0].tag in ("code", "div") and len(rows[0]) and not _gutter(rows[0])
    ):
        rows = children(rows[0])
    rows = [row for row in rows if row.matches("div, span, p") and len(row)]
    if is_numbered:
        _remove_numbers(rows)
    if "\n" not in block.text.strip() and not block.select_one("br") and all(map(_is_line, rows)):
        for row in rows[:-1]:
            _end_with_line_break(row)


def _styling(element: Element) -> str:
    return f"{element.attr('class') or ''} {element.attr('style') or ''}"


def _is_line(row: Element) -> bool:
    return row.tag == "span" and (row.matches(markup.CODE_LINE) or bool(_ROW.search(_styling(row))))


def _gutter(row: Element) -> Element | None:
    """Return a row's first element, if it holds a number and is laid out apart from the code."""
    first, *rest = children(row) or [row]
    if first == row or first.text.strip() != next(row.stripped_strings, None):
        return None
    is_apart = (
        _ROW.search(_styling(row))
        or _GUTTER.search(_styling(first))
        or (row.tag == "div" and len(rest) == 1 and not _styling(first).strip())
    )
    return first if is_apart and re.fullmatch(r"[0-9]{1,6}", first.text.strip()) else None


def _remove_numbers(rows: list[Element]) -> None:
    gutters = list(filter(None, map(_gutter, rows)))
    numbers = [int(gutter.text) for gutter in gutters]
    counts_up = numbers and numbers == list(range(numbers[0], numbers[0] + len(rows)))
    if counts_up and any(row.text.strip() != str(n) for row, n in zip(rows, numbers, strict=True)):
        for gutter in gutters:
            gutter.extract()
        for row in rows:
            _end_with_line_break(row)


def _end_with_line_break(row: Element) -> None:
    """Give a row one line break of its own, so that an empty row is an empty line."""
    if (gap := row.next_sibling) and not len(gap) and not gap.text.strip():
        gap.extract()
    for block in (row, *row.select("div")):
        block.tag = "span"
    if not row.remove("br").text.endswith("\n"):
        row.append(Text("\n"))


def mark_changed_lines(candidates: list[Element]) -> None:
    """Write lines that are coloured as removed or added in the form of a diff."""
    listings: dict[Element, dict[Element, str]] = {}
    for line in candidates:
        sign = "+" if line.matches(markup.ADDED_LINE) else "-" * line.matches(markup.REMOVED_LINE)
        if sign and isinstance(line.parent, Element) and line.closest("pre"):
            listings.setdefault(line.parent, {})[line] = sign
    for listing, signs in listings.items():
        has_signs = all(line.text.startswith(sign) for line, sign in signs.items())
        if has_signs and (
            "+" in signs.values() or listing.closest("[class*=-diff]:not(.has-diff)")
        ):
            continue  # a lone "-" may instead open an item in YAML
        for line in children(listing):
            if line in signs or (line.matches(markup.CODE_LINE) and line.text.strip()):
                _prefix(line, signs.get(line, " "))


def mark_edit(edit: Element) -> None:
    """Say what <del> or <ins> means in a listing, where nothing can be struck through."""
    if not edit.closest("pre") or edit.select_one("del, ins") or not edit.text.strip():
        return
    sign = "-" if edit.tag == "del" else "+"
    starts_line = not text_before(edit).rpartition("\n")[2]
    if starts_line and (edit.text.endswith("\n") or not text_after(edit).partition("\n")[0]):
        edit.text = re.sub(rf"(?m)^(?![{sign}]|$)", sign, edit.text)
    elif edit.tag == "del":  # as in a word diff. <ins> by itself may just highlight
        edit.text = f"[-{edit.text}-]"


def _prefix(line: Element, sign: str) -> None:
    """Put the sign inside any block that holds the line, or it would get a line of its own."""
    blocks = line.select("div")
    (blocks[-1] if blocks else line).insert(0, Text(sign))
