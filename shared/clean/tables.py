"""Tables, reshaped so that Markdown can hold them."""

from copy import deepcopy
from dataclasses import dataclass

from turbohtml import Element, Text

MAX_ADDED_CELLS = 50_000  # on one page
MAX_COPIED_CHARS = 1_000_000  # of HTML, on one page. After that a ditto mark stands for a value.
MAX_UNLABELLED_COLUMNS = 4  # in a wider table, a cell across a whole row is no value
MAX_VALUE_CHARS = 60  # across a whole row. More is a note.

_SPANNING = "[colspan], [rowspan]"
_PARTS = {"caption", "thead", "tbody", "tfoot", "tr", "th", "td"}
_DITTO = "〃"


@dataclass
class _Budget:
    """What one page's spans may still add."""

    cells: int
    chars: int


def prepare_tables(tables: list[Element]) -> None:
    """Make each table of data a plain grid, and turn the others into blocks."""
    budget = _Budget(MAX_ADDED_CELLS, MAX_COPIED_CHARS)
    for table in tables:
        if _is_layout(table):
            _turn_into_blocks(table)
            continue
        for inner in list(table.iter_elements(["ul", "ol"])):
            inner.insert_after(Text(" "))
        if not _expand_spans(table, budget):
            _turn_into_blocks(table)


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


def _expand_spans(table: Element, budget: _Budget) -> bool:
    """Put a cell's value in each place that it spans. Say whether the budget allowed it."""
    rows = {row: cells for row in table.select("tr") if (cells := row.select("td, th"))}
    if len({len(cells) for cells in rows.values()}) == 1 and not table.select_one(_SPANNING):
        return True
    own = sum(map(len, rows.values()))
    grid = _grid(rows, own + budget.cells)
    # A span may reach past the last column in which any cell starts.
    starts = {cell: x for (x, _), cell in reversed(grid.items())}
    width = max(starts.values(), default=0) + 1
    if not grid or width * len(rows) - own > budget.cells:
        return False
    budget.cells -= width * len(rows) - own
    # Only where columns have names can a cell across them all be the value of each.
    names_columns = len(next(iter(rows.values()))) > 1 or table.select_one("th + th") is not None
    placed: dict[Element, int] = {}  # the size of each cell, or 0 if it is not to be repeated
    for y, (row, cells) in enumerate(rows.items()):
        row.clear()
        for cell in (grid.get((x, y)) for x in range(width)):
            if cell and cell not in placed:
                is_across = len(cells) == 1 and grid.get((0, y)) == grid.get((width - 1, y))
                cell.attrs.clear()
                is_emblem = not y and cell == cells[0] and not cell.text.strip()  # of a note
                is_value = not is_emblem and not (
                    is_across
                    and (not names_columns or _is_caption(cell, width, y == len(rows) - 1))
                )
                placed[cell] = len(cell.inner_html) if is_value else 0
                row.append(cell)
            elif cell and (size := placed[cell]):
                budget.chars -= size
                row.append(
                    deepcopy(cell) if budget.chars > 0 else Element("td", None, [Text(_DITTO)])
                )
            else:
                row.append(Element("td"))
    return True


def _is_caption(cell: Element, width: int, is_last: bool) -> bool:
    """Say whether a cell across a whole row heads the rows below, or is a note on those above."""
    is_heading = cell.tag == "th" or (not is_last and cell.matches(":has(b, strong, h4, h5, h6)"))
    return is_heading or width > MAX_UNLABELLED_COLUMNS or len(cell.text.strip()) > MAX_VALUE_CHARS


def _grid(rows: dict[Element, list[Element]], limit: int) -> dict[tuple[int, int], Element]:
    """Return the cell at each column and row, or nothing if there are over `limit` places."""
    grid: dict[tuple[int, int], Element] = {}
    ends = {row.parent: y for y, row in enumerate(rows, 1)}  # no span leaves its <tbody>
    for y, (row, cells) in enumerate(rows.items()):
        x, rows_left = 0, ends[row.parent] - y
        for cell in cells:
            while (x, y) in grid:
                x += 1
            width = _span(cell, "colspan") or 1
            height = min(_span(cell, "rowspan") or rows_left, rows_left)
            if (limit := limit - width * height) < 0:
                return {}
            grid.update({(x + i, y + j): cell for j in range(height) for i in range(width)})
            x += width
    return grid


def _span(cell: Element, name: str) -> int:
    value = (cell.attr(name) or "").strip()[:4]
    return int(value) if value.isdecimal() else 1
