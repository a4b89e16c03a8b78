"""Turning a PDF or an office file on disk into a delivery of one record."""

import json
from pathlib import Path
from urllib.parse import quote

from shared.errors import SettingsError
from shared.fetch.base import Target
from shared.records.record import to_record
from shared.site.file_types import BINARY_TYPES, type_by_extension
from shared.site.seeds import parse_seed, seed_folder
from shared.site.settings import Site
from shared.urls import identity, origin

NOWHERE = "https://files.invalid/"  # a reserved name, for files that are on no website
_SIGNATURES = (b"%PDF-", b"PK\x03\x04")


def is_file_of(site: Site, path: Path) -> bool:
    """Tell whether something that is no delivery is a file that the site would take."""
    if extension := type_by_extension(path.name):
        return extension in site.files
    with path.open("rb") as file:
        return file.read(5).startswith(_SIGNATURES) and not set(site.files).isdisjoint(BINARY_TYPES)


def how_to_take(path: Path) -> str:
    """Advice for a file that is no delivery, and of a type that the site leaves out."""
    name = type_by_extension(path.name)
    return f' To store it as one document, add "{name}" to the site\'s `files`.' if name else ""


def as_deliveries(paths: list[Path], site: Site, url: str | None) -> dict[Path, bytes]:
    """Convert every file, or raise SettingsError for the first that gives no document."""
    by_address: dict[str, Path] = {}
    for path in paths:
        if (other := by_address.setdefault(address := _address(path, site, url), path)) != path:
            raise SettingsError(
                f"{other} and {path} would both be {address}: each file needs a name of its own, "
                "and --url for several must end in a slash."
            )
    return {path: _delivery(path, address, site) for address, path in by_address.items()}


def _address(path: Path, site: Site, given: str | None) -> str:
    """`given` is the file's address, or its folder's if it ends in a slash."""
    if given:
        place = parse_seed(given)
    else:
        place = origin(site.seeds[0]) + seed_folder(site.seeds[0]) if site.seeds else NOWHERE
    address = place + quote(path.name, errors="surrogateescape") if place.endswith("/") else place
    return identity(address, site.drop_params) or address


def _delivery(path: Path, url: str, site: Site) -> bytes:
    from shared.clean.files.convert import MAX_FILE_BYTES
    from shared.fetch.files import file_row  # the HTTP stack takes 0.15 s to import

    with path.open("rb") as file:
        body = file.read(MAX_FILE_BYTES + 1)
    name = quote(path.name, errors="replace")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    row = file_row(Target(url), body, headers, site.files)
    if (record := to_record(row)) and record.failure:
        raise SettingsError(f"{path}: {str(record.failure).rstrip('.')}.")
    return json.dumps(row).encode() + b"\n"
