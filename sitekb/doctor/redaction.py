"""Taking out of a message whatever must not go into a public bug report."""

import re
from collections.abc import Mapping

_PATTERNS = {
    "address": r"https?://\S*[^\s.,:;)]",  # whole, since a signature may be in any part
    "ARN": r"arn:aws[\w-]*:\S*[^\s.,:;)]",  # an assumed role's also names its user
    "account": r"(?<![\w-])\d{12}(?![\w-])",
    "IP": r"\b\d{1,3}(\.\d{1,3}){3}\b|\bf[cde][0-9a-f]{2}:[0-9a-f:]+",  # IPv6: the private ones
}


def redacted(text: str, secrets: Mapping[str, str]) -> str:
    """`secrets` maps what to show to the value that it replaces.

    >>> redacted("No https://a.example/?sig=1 in b-1.", {"bucket": "b-1"})
    'No [address] in [bucket].'
    """
    # The longest first, and before the patterns, so that none is cut up and then missed.
    for label, secret in sorted(secrets.items(), key=lambda item: -len(item[1])):
        text = text.replace(secret, f"[{label}]") if secret else text
    for label, pattern in _PATTERNS.items():
        text = re.sub(pattern, f"[{label}]", text)
    return text
