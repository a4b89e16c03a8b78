"""Tables, reshaped so that Markdown can hold them."""

import re

from turbohtml import Element, Text

MAX_ADDED_CELLS = 50_000  # on one page

_SPANNING = "[colspan], [rowspan]"
_PARTS = {"caption", "thead", "tbody", "tfoot", "tr", "th", "td"}
_TICK = re.compile(r"\b(?:check|tick)\b")


def name_icons(table: Element) -> None:
    """Put words in place of an icon that is all that a cell has to say."""
    for icon in table.select("td :is(svg, i, span[aria-label])"):
        name = icon.attr("aria-label") or icon.attr("title") or ""
        if icon.tag == "svg" and (title := icon.select_one("title")):
            name = name or title.text
        name = name or ("✓" if _TICK.search(icon.attr("class") or "") else "")
        cell = icon.closest("td") if name and not icon.closest("a, button") else None
        shown = cell.stripped_strings if cell else ()
        if cell and all(text == name.strip() for text in shown):
            icon.replace_with(Text(name))


def is_tick(element: Element) -> bool:
    """Say whether an element is a symbol, like ✓ or —, that is its cell's value."""
    symbol = element.text.strip()
    is_symbol = len(symbol) in (1, 2) and symbol.isprintable()
    return is_symbol and element.matches("td > *, td > :not(a) > *")


def prepare_tables(tables: list[Element]) -> None:
    """Make each table of data a plain grid, and turn the others into blocks."""
    budget = MAX_ADDED_CELLS
    for table in tables:
        added = None if _is_layout(table) else _expand_spans(table, budget)
        if added is None:
            _turn_into_blocks(table)
        else:
            budget -= added


def _is_layout(table: Element) -> bool:
    return (
        table.attr("role") == "presentation"
        or table.select_one("pre, table, h1") is not None
        or not all(map(_names_a_column, table.select("h2, h3")))
        or len(table.find_all(["td", "th"], limit=2)) < 2
    )


def _names_a_column(heading: Element) -> bool:
    cell = heading.closest("th:not(:only-child), td:not(:only-child)")
    return cell is not None and (cell.tag == "th" or cell.text.strip() == heading.text.strip())


def _turn_into_blocks(table: Element) -> None:
    parts = [table]
    for part in parts:
        parts += [c for c in part.children if isinstance(c, Element) and c.tag in _PARTS]
        part.tag = "div"


def _expand_spans(table: Element, budget: int) -> int | None:
    """Add empty cells in place of spans, and say how many. Return None if it takes too many."""
    rows = {row: cells for row in table.select("tr") if (cells := row.select("td, th"))}
    if len({len(cells) for cells in rows.values()}) == 1 and not table.select_one(_SPANNING):
        return 0
    columns = _columns(list(rows.values()), budget)
    if columns is None:
        return None
    width = max(starts[-1] for starts in columns) + 1
    added = width * len(rows) - sum(map(len, columns))
    if added > budget:
        return None
    for (row, cells), starts in zip(rows.items(), columns, strict=True):
        at = dict(zip(starts, cells, strict=True))
        for cell in cells:
            cell.attrs.clear()
        row.clear()
        row.extend([at.get(x) or Element("td") for x in range(width)])
    return added


def _columns(rows: list[list[Element]], budget: int) -> list[list[int]] | None:
    """Return the column in which each cell starts."""
    spanned: set[tuple[int, int]] = set()
    columns: list[list[int]] = []
    for y, cells in enumerate(rows):
        columns.append([])
        x = 0
        for cell in cells:
            while (x, y) in spanned:
                x += 1
            columns[-1].append(x)
            width, height = _span(cell, "colspan"), min(_span(cell, "rowspan"), len(rows) - y)
            if len(spanned) + width * (height - 1) > budget:
                return None
            spanned.update((x + i, y + j) for j in range(1, height) for i in range(width))
            x += width
    return columns


def _span(cell: Element, name: str) -> int:
    value = (cell.attr(name) or "").strip()[:4]
    return max(1, int(value)) if value.isdecimal() else 1
