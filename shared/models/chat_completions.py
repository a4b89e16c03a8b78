"""A model behind an OpenAI-compatible address, such as Ollama's or llama.cpp's."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import requests
from pydantic import BaseModel, Field, ValidationError

from shared.corpus.change_feed import Busy
from shared.errors import SitekbError
from shared.fetch.http.transport import Transport, time_limit
from shared.models.base import REPLY_SECONDS, Ending, Prompt, Reply

_CONNECT_SECONDS = 10
_MAX_COMPLAINT_CHARS = 300
_TRANSIENT = {408, 429, 500, 502, 503, 504}
_ENDINGS = {"length": Ending.CUT_OFF, "content_filter": Ending.REFUSED}
_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)  # some servers leave it in


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int = Field(0, ge=0)
    completion_tokens: int = Field(0, ge=0)


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


@dataclass
class ChatCompletionsModel:
    name: str
    url: str  # the base address, which usually ends in /v1
    key: str = field(default="", repr=False)
    parallelism: int = 1  # a local server would only queue the others
    safe_message_chars: int = 10_000  # Ollama's context is often 4,096 tokens
    # OpenAI's newer models refuse this name, and Ollama ignores the one that they ask for.
    _limit_name: str = "max_tokens"

    def reply(self, prompt: Prompt) -> Reply:
        response = self._post(prompt)
        if response.status_code == 400 and "max_completion_tokens" in response.text:
            self._limit_name = "max_completion_tokens"
            response = self._post(prompt)
        if response.status_code != 200:
            kind = Busy if response.status_code in _TRANSIENT else SitekbError
            raise kind(f"{self._label} answered {self._complaint(response)}.")
        try:
            return _read(_Completion.model_validate_json(response.content))
        except ValidationError:
            raise SitekbError(
                f"{self._label} did not answer with a chat completion: "
                "SITEKB_MODEL_URL should be a base address, which usually ends in /v1."
            ) from None

    @property
    def _label(self) -> str:
        return f"The model {self.name} at {urlsplit(self.url).netloc}"

    def _post(self, prompt: Prompt) -> requests.Response:
        body: dict[str, Any] = {
            "model": self.name,
            "messages": [
                {"role": "system", "content": prompt.instructions},
                {"role": "user", "content": prompt.message},
            ],
            self._limit_name: prompt.max_tokens,
        }
        if schema := prompt.schema:
            described = {"name": schema.name, "strict": True, "schema": schema.definition}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        try:
            with requests.Session() as session, time_limit(REPLY_SECONDS):
                session.mount("http", Transport())
                return session.post(
                    f"{self.url}/chat/completions",
                    json=body,
                    headers={"Authorization": f"Bearer {self.key}"} if self.key else {},
                    timeout=(_CONNECT_SECONDS, None),
                    allow_redirects=False,
                )
        except TimeoutError:
            raise Busy(f"{self._label} did not answer within {REPLY_SECONDS} seconds.") from None
        except requests.RequestException as error:
            raise SitekbError(
                f"{self._label} cannot be reached ({type(error).__name__}): "
                "start its server, or correct SITEKB_MODEL_URL."
            ) from None

    def _complaint(self, response: requests.Response) -> str:
        try:
            said = str(response.json()["error"]["message"])
        except (ValueError, LookupError, TypeError):
            said = response.text
        said = said.replace(self.key, "[key]") if self.key else said
        said = " ".join(said.split())[:_MAX_COMPLAINT_CHARS].rstrip(".")
        advice = {401: "SITEKB_MODEL_KEY", 404: "SITEKB_MODEL, and that SITEKB_MODEL_URL has /v1"}
        check = f"; check {advice[response.status_code]}" if response.status_code in advice else ""
        return f"HTTP {response.status_code}{f' ({said})' if said else ''}{check}"


def _read(completion: _Completion) -> Reply:
    choice, usage = completion.choices[0], completion.usage or _Usage()
    text = _THINKING.sub("", choice.message.content or "").strip()
    ending = _ENDINGS.get(choice.finish_reason or "", Ending.COMPLETE)
    if choice.message.refusal:
        text, ending = choice.message.refusal, Ending.REFUSED
    return Reply(text, ending, usage.prompt_tokens, usage.completion_tokens)
