"""What every call to Bedrock shares: its retries, and what its errors mean."""

from collections.abc import Iterator
from contextlib import contextmanager

from botocore.config import Config
from botocore.exceptions import ClientError

from shared.corpus.change_feed import Busy
from shared.errors import SitekbError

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


@contextmanager
def explained(doing: str) -> Iterator[None]:
    """Turn Bedrock's errors into Busy if they are transient, and else into a message."""
    try:
        yield
    except ClientError as error:
        code, message = (error.response["Error"].get(part, "") for part in ("Code", "Message"))
        kind = Busy if code in _TRANSIENT else SitekbError
        raise kind(f"Bedrock could not {doing} ({code}): {str(message).rstrip('.')}.") from error
