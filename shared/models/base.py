"""What sitekb asks of a language model, whichever service runs it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Protocol

REPLY_SECONDS = 300  # a local model is slow, and Bedrock may compile a new schema for minutes


@dataclass(frozen=True)
class Schema:
    """The JSON Schema that a reply is asked to fit. The caller still has to validate it."""

    name: str
    definition: Mapping[str, Any]


@dataclass(frozen=True)
class Prompt:
    instructions: str
    message: str
    max_tokens: int  # of the reply
    schema: Schema | None = None


class Ending(StrEnum):
    COMPLETE = "complete"
    CUT_OFF = "cut_off"  # by a limit on length
    REFUSED = "refused"  # by the model, a content filter or a guardrail
    MALFORMED = "malformed"


@dataclass(frozen=True)
class Reply:
    text: str  # untrusted, like the pages that the model read
    ending: Ending
    input_tokens: int = 0  # both are 0 if the service does not say
    output_tokens: int = 0


class Model(Protocol):
    name: str
    parallelism: int  # requests worth having in flight at once
    safe_message_chars: int  # a longer message may be cut without a word

    def reply(self, prompt: Prompt) -> Reply:
        """Raise Busy if asking later may help, and SitekbError if it will not."""
