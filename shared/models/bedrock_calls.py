"""What every call to Bedrock shares: its retries, and what its errors mean."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from botocore.config import Config
from botocore.exceptions import ClientError

from shared.errors import Busy, SitekbError

CLIENT_CONFIG = Config(retries={"mode": "standard"})
_TRANSIENT = {
    "BadGatewayException",
    "ConflictException",
    "InternalServerException",
    "ModelNotReadyException",
    "ModelTimeoutException",
    "ServiceQuotaExceededException",
    "ServiceUnavailableException",
    "ThrottlingException",
}
# A Knowledge Base passes on its embedding model's errors as prose, under a code of its own.
_TRANSIENT_WORDS = re.compile(r"Too many requests|ThrottlingException|Status Code: (429|5\d\d)\b")
_ADVICE = {
    "Access to Bedrock models is not allowed": (
        "AWS blocks Bedrock for the whole account: ask AWS Support to lift that."
    ),
    "aws-marketplace:": (
        "An administrator must call the model once, in the Bedrock console, which subscribes the "
        "account to it in AWS Marketplace."
    ),
}


@contextmanager
def explained(doing: str) -> Iterator[None]:
    """Turn Bedrock's errors into Busy if they are transient, and else into a message."""
    try:
        yield
    except ClientError as error:
        code, message = (str(error.response["Error"].get(part, "")) for part in ("Code", "Message"))
        kind = Busy if code in _TRANSIENT or is_transient(message) else SitekbError
        said = f"Bedrock could not {doing} ({code}): {message.rstrip('.')}. {advice_on(message)}"
        raise kind(said.rstrip()) from error


def is_transient(message: str) -> bool:
    return bool(_TRANSIENT_WORDS.search(message))


def advice_on(message: str) -> str:
    return next((advice for words, advice in _ADVICE.items() if words in message), "")
