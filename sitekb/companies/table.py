"""Read a list of companies from a CSV file, as spreadsheets and people save one."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from turbohtml.detect import detect

from shared.errors import SettingsError
from shared.site.seeds import parse_seed

MAX_FILE_MB = 1
MAX_COMPANIES = 5000  # so that their sites.toml stays within its own limit

# What a header may call each column, in lower-case letters alone. The likeliest comes first.
_ADDRESS_HEADERS = "website", "homepage", "domain", "site", "url", "web", "link", "address"
_NAME_HEADERS = "companyname", "company", "organi[sz]ation(name)?", "name", "firma?", ".*name"
_SCRIPT_HEADER = re.compile("js|javascript|render")

_YES = {"yes", "y", "true", "t", "1", "1.0", "x", "✓", "✔", "js", "ja", "wahr", "oui", "vrai", "sí"}
_NO = {"no", "n", "false", "f", "0", "0.0", "", "-", "n/a", "nein", "falsch", "non", "faux"}
_ADDRESS = re.compile(
    r"(?i)<?(?:https?://[^\s,;|/]+|(?:[\w-]+\.)+[^\W\d_]{2,}\.?(?::\d+)?)(?:[/?#][^\s,;|]*)?>?"
)


@dataclass(frozen=True)
class Company:
    line: int
    name: str  # may be empty
    address: str
    needs_javascript: bool


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return "" if column is None else "".join(self.cells[column : column + 1])

    @property
    def has_address(self) -> bool:
        return any(map(_ADDRESS.fullmatch, self.cells))


def read_companies(path: Path) -> tuple[list[Company], list[str]]:
    """Return the companies, and a sentence for each row that gives none."""
    text = _read_text(path)
    try:
        readings = [_rows(text, delimiter) for delimiter in ",;\t|"]
    except csv.Error as error:
        raise SettingsError(f"{path} is not a CSV file: {error}.") from None
    rows = max(readings, key=lambda each: sum(row.has_address for row in each))
    if not any(row.has_address for row in rows):
        raise SettingsError(f"{path} has no web address. Write lines like `Acme,acme.example,no`.")
    header, rows = _split_header(rows)
    if len(rows) > MAX_COMPANIES:
        raise SettingsError(f"{path} has more than the limit of {MAX_COMPANIES:,} companies.")
    address = _address_column(header, rows)
    script = _script_column(header, rows, address)
    name = _name_column(header, rows, taken={address, script})

    companies, notes = [], []
    for row in rows:
        if any(
            "\n" in cell and _ADDRESS.search(cell) for cell in (row.cell(name), row.cell(address))
        ):
            raise SettingsError(f"{path}, line {row.line}: a quotation mark is not closed.")
        if not _ADDRESS.fullmatch(row.cell(address)):
            shown = ", ".join(filter(None, row.cells))
            notes.append(f"Line {row.line} is left out, as it has no web address: {shown:.80}")
            continue
        try:
            seed, needs_javascript = parse_seed(row.cell(address)), _is_yes(row.cell(script))
        except SettingsError as error:
            raise SettingsError(f"{path}, line {row.line}: {error}") from None
        spaced = "".join(each if each.isprintable() else " " for each in row.cell(name))
        companies.append(Company(row.line, " ".join(spaced.split()), seed, needs_javascript))
    return companies, notes


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_MB * 2**20 + 1)
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_FILE_MB * 2**20:
        raise SettingsError(f"{path} is larger than the limit of {MAX_FILE_MB} MB.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise SettingsError(f"{path} is a workbook: save its sheet as CSV.")
    return data.decode(detect(data).codec or "utf-8").removeprefix("\ufeff")


def _rows(text: str, delimiter: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    for cells in reader:
        rows.append(_Row(line, [cell.strip().strip("\u200b") for cell in cells]))
        line = reader.line_num + 1
    return [row for row in rows if any(row.cells) and not row.cells[0].startswith("# ")]


def _split_header(rows: list[_Row]) -> tuple[list[str], list[_Row]]:
    """The header, if there is one, stands above the first address and below any title."""
    first = next(number for number, row in enumerate(rows) if row.has_address)
    headers = [[re.sub("[^a-z]", "", cell.lower()) for cell in row.cells] for row in rows[:first]]
    known = [n for n, each in enumerate(headers) if _columns_called(each, _ADDRESS_HEADERS)]
    wide = [n for n in range(first) if sum(map(bool, rows[n].cells)) > 1]
    if not (found := known or wide):
        return [], rows
    return headers[found[-1]], rows[found[-1] + 1 :]


def _columns_called(header: list[str], patterns: tuple[str, ...]) -> list[int]:
    return [
        column
        for pattern in patterns
        for column, title in enumerate(header)
        if re.fullmatch(f"(company|web)?{pattern}(url|address)?s?", title)
    ]


def _columns(rows: list[_Row]) -> range:
    return range(max(len(row.cells) for row in rows))


def _address_column(header: list[str], rows: list[_Row]) -> int:
    """Of two that are as full, take the later: a name, such as Socket.io, comes first."""
    counts = {c: sum(bool(_ADDRESS.fullmatch(row.cell(c))) for row in rows) for c in _columns(rows)}
    called = (column for column in _columns_called(header, _ADDRESS_HEADERS) if counts.get(column))
    return next(called, max(counts, key=lambda column: (counts[column], column)))


def _script_column(header: list[str], rows: list[_Row], address: int) -> int | None:
    """Rendering may cost money, so under a header no other column of yes and no is taken for it."""
    if header:
        return next((n for n, title in enumerate(header) if _SCRIPT_HEADER.search(title)), None)
    answers = (_YES | _NO) - {""}
    later = (column for column in _columns(rows) if column > address)
    return next((c for c in later if any(row.cell(c).lower() in answers for row in rows)), None)


def _name_column(header: list[str], rows: list[_Row], taken: set[int | None]) -> int | None:
    with_words = (c for c in _columns(rows) if any(re.search(r"[^\W\d]", r.cell(c)) for r in rows))
    columns = (*_columns_called(header, _NAME_HEADERS), *with_words)
    return next((column for column in columns if column not in taken), None)


def _is_yes(cell: str) -> bool:
    if cell.lower() not in _YES | _NO:
        raise SettingsError(f"say yes or no to JavaScript, not {cell!r:.40}.")
    return cell.lower() in _YES
