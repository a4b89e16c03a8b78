"""Taking out of a message whatever must not go into a public bug report."""

import re
from collections.abc import Mapping

_PATTERNS = {
    "address": r"https?://\S*[^\s.,:;)]",  # whole, since a signature may be in any part
    "ARN": r"arn:aws[\w-]*:\S*[^\s.,:;)]",  # an assumed role's also names its user
    "account": r"(?<![\w-])\d{12}(?![\w-])",
}


def redacted(text: str, secrets: Mapping[str, str]) -> str:
    """`secrets` maps what to show to the value that it replaces.

    >>> redacted("No https://a.example/?sig=1 in b-1.", {"bucket": "b-1"})
    'No [address] in [bucket].'
    """
    for label, pattern in _PATTERNS.items():
        text = re.sub(pattern, f"[{label}]", text)
    for label, secret in secrets.items():
        text = text.replace(secret, f"[{label}]") if secret else text
    return text
