"""Tokens and passwords by name: from the environment locally, and from its secret in a stack."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from shared.errors import SettingsError

NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
BRIGHTDATA_TOKEN = "BRIGHTDATA_TOKEN"


@dataclass(frozen=True)
class SecretValues:
    read: Callable[[], Mapping[str, str]] = dict  # called only when a value is asked for
    stack: str = ""

    def get(self, name: str) -> str:
        """Return a value, which is empty if it is not set."""
        return self.read().get(name, "").strip()

    def require(self, name: str) -> str:
        if value := self.get(name):
            return value
        raise SettingsError(f"{name} has no value: {self.how_to_set(name)}.")

    def how_to_set(self, name: str) -> str:
        if self.stack:
            return f"run `sitekb token --stack {self.stack} --name {name}`"
        return f"set {name} in the environment"


def decode_secret(text: str) -> dict[str, str]:
    """A stack's secret holds a JSON object of values, or the Bright Data token alone.

    >>> decode_secret("t-1"), decode_secret('{"PASSWORD": "a b"}'), decode_secret("")
    ({'BRIGHTDATA_TOKEN': 't-1'}, {'PASSWORD': 'a b'}, {})
    """
    if not (text := text.strip()).startswith("{"):
        return {BRIGHTDATA_TOKEN: text} if text else {}
    with suppress(ValueError):  # not chained, as that error holds the text
        values: dict[str, str] = json.loads(text)
        if all(isinstance(value, str) for value in values.values()):
            return values
    raise SettingsError(
        'The stack\'s secret is not of the form {"NAME": "value"}: correct it in Secrets Manager.'
    )


def encode_secret(values: Mapping[str, str]) -> str:
    """The Bright Data token alone stays bare, for whatever else reads or rotates it."""
    if values.keys() == {BRIGHTDATA_TOKEN} and not values[BRIGHTDATA_TOKEN].startswith("{"):
        return values[BRIGHTDATA_TOKEN]
    return json.dumps(values, sort_keys=True)
