"""Which language model to use. Each client is imported when chosen, as both are slow to import."""

import os
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from shared.errors import SettingsError
from shared.models.base import Model
from shared.urls import identity

if TYPE_CHECKING:
    import boto3

_NO_MODEL = (
    "This needs a language model. Set SITEKB_MODEL to its name, and SITEKB_MODEL_URL to an "
    "OpenAI-compatible address such as http://localhost:11434/v1, or leave that unset for Bedrock."
)


def choose_model(name: str | None = None, session: "boto3.Session | None" = None) -> Model:
    """Follow the SITEKB_MODEL variables. Only a stack, which has a `session`, has a default."""
    name = (name or os.environ.get("SITEKB_MODEL", "")).strip()
    url = os.environ.get("SITEKB_MODEL_URL", "").strip()
    if not name and (url or not session):
        raise SettingsError(_NO_MODEL)
    if url:
        from shared.models.chat_completions import ChatCompletionsModel

        return ChatCompletionsModel(name, _base_address(url), _key())
    from shared.models.converse import ConverseModel

    return ConverseModel(session or _own_session(name), name)


def _base_address(url: str) -> str:
    """The message does not quote the address, which may hold a key."""
    if not identity(url) or "@" in urlsplit(url).netloc or "?" in url:
        raise SettingsError(
            "SITEKB_MODEL_URL must be a plain http(s) address, such as http://localhost:11434/v1. "
            "A key goes in SITEKB_MODEL_KEY."
        )
    return url.rstrip("/").removesuffix("/chat/completions")


def _key() -> str:
    key = os.environ.get("SITEKB_MODEL_KEY", "").strip().removeprefix("Bearer ").strip()
    if not all("!" <= character <= "~" for character in key):
        raise SettingsError("SITEKB_MODEL_KEY holds a space or another stray character.")
    return key


def _own_session(name: str) -> "boto3.Session":
    import boto3

    session = boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
    if not session.region_name or session.get_credentials() is None:
        raise SettingsError(
            f"Without SITEKB_MODEL_URL, {name} is taken for a Bedrock model, which needs AWS "
            "credentials and a Region: set AWS_PROFILE and AWS_DEFAULT_REGION."
        )
    return session
