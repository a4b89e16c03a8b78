"""The types of file that can become documents, and the addresses that suggest one."""

import re

PDF = "application/pdf"
_OFFICE = "application/vnd.openxmlformats-officedocument."
_OPEN = "application/vnd.oasis.opendocument."

# By the name that the `files` setting uses, which is also the extension.
BINARY_TYPES = {
    "pdf": PDF,
    "docx": f"{_OFFICE}wordprocessingml.document",
    "pptx": f"{_OFFICE}presentationml.presentation",
    "xlsx": f"{_OFFICE}spreadsheetml.sheet",
    "odt": f"{_OPEN}text",
    "odp": f"{_OPEN}presentation",
    "ods": f"{_OPEN}spreadsheet",
}
TEXT_TYPES = {"csv": "text/csv", "txt": "text/plain", "md": "text/markdown"}
MEDIA_TYPES = BINARY_TYPES | TEXT_TYPES
NAMES = {media_type: name for name, media_type in MEDIA_TYPES.items()}

_EXTENSION = re.compile(rf"\.({'|'.join(MEDIA_TYPES)})$", re.IGNORECASE)
# What servers call a file when they do not know, or only want it saved.
_VAGUE = re.compile(r"|.*(octet-stream|download|binary|unknown|pdf|msword|/vnd\.ms-.*)")


def type_by_extension(address: str) -> str:
    """Return a name such as "pdf", or "" if the address or file name ends like no such file."""
    match = _EXTENSION.search(address.partition("?")[0][-5:])
    return match[1].lower() if match else ""


def may_be_one_of(names: tuple[str, ...], media_type: str) -> bool:
    """Tell whether what a server calls `media_type` is worth a look at its bytes."""
    return bool(names) and (NAMES.get(media_type) in names or bool(_VAGUE.fullmatch(media_type)))
