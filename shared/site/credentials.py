"""Checking `headers` and `basic_auth`, which hold a credential only as a `${NAME}` reference.

No error repeats a value, as it may be the credential itself.
"""

import re

from pydantic import ValidationInfo

REFERENCE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")

_HEADER_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
_SET_BY_SITEKB = re.compile(
    r"host|connection|keep-alive|upgrade|te|range|expect|accept-encoding|transfer-encoding"
    r"|content-length|if-.*|proxy-.*|x-exact-path"
)
_CREDENTIAL_NAME = re.compile(
    r"auth|cookie|token|key|secret|pass|pwd|session|signature|credential|jwt|csrf|xsrf|login"
)
_SCHEME = re.compile(r"(?i)(bearer|basic|token|digest) ")
_RANDOM = re.compile(r"(?i)(?=[a-z]*\d)[a-z\d]{16,}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}")
_PAIR_NAME = re.compile(r"[\w.-]+=(?=\$\{)")  # a cookie's name may look random


def check_headers(table: object) -> dict[str, str]:
    if not isinstance(table, dict) or not all(map(_HEADER_NAME.fullmatch, table)):
        raise ValueError('it must be a table such as { Authorization = "Bearer ${TOKEN}" }')
    names = [name.lower() for name in table]
    for name, value in table.items():
        if _SET_BY_SITEKB.fullmatch(name.lower()):
            raise ValueError(f"{name} is a header that sitekb sets itself")
        if names.count(name.lower()) > 1:
            raise ValueError(f"{name} is given twice")
        if not isinstance(value, str) or not re.fullmatch("[ -~]+", value.strip()):
            raise ValueError(f"{name} must be one line of ASCII text in quotes")
        _check_references(value)
        if _is_written_out(name, value.strip()):
            raise ValueError(
                f"{name} seems to hold a credential, which must not be written here: "
                "put it in a variable, and ${NAME} in its place"
            )
    return {name: value.strip() for name, value in table.items()}


def check_basic_auth(text: object, info: ValidationInfo) -> str | None:
    if text is None:
        return None
    if "authorization" in map(str.lower, info.data.get("headers", ())):
        raise ValueError("it would replace the Authorization in `headers`, so give only one")
    if isinstance(text, str) and text.isprintable():
        _check_references(text)
        if REFERENCE.fullmatch(text.strip().split(":", 1)[-1]):
            return text.strip()
    raise ValueError(
        'it must be like "reader:${PASSWORD}", with the password in a variable and not written here'
    )


def _check_references(text: str) -> None:
    if "${" in REFERENCE.sub("", text):
        raise ValueError("a reference is written ${NAME}, with letters, digits and underscores")


def _is_written_out(name: str, value: str) -> bool:
    is_for_a_credential = _CREDENTIAL_NAME.search(name.lower()) or _SCHEME.match(value)
    if is_for_a_credential and not REFERENCE.search(value):
        return True
    return bool(_RANDOM.search(REFERENCE.sub(" ", _PAIR_NAME.sub("", value))))
