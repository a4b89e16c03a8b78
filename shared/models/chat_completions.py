"""A model behind an OpenAI-compatible address, such as Ollama's or llama.cpp's."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import requests
from pydantic import BaseModel, Field, ValidationError

from shared.errors import Busy, SitekbError
from shared.fetch.http.client import read_body
from shared.fetch.http.transport import Transport, time_limit
from shared.models.base import REPLY_SECONDS, Ending, Prompt, Reply

_CONNECT_SECONDS = 10
_MAX_COMPLAINT_CHARS = 300
_MAX_REPLY_MB = 2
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


class _Error(BaseModel):
    message: str


class _Failure(BaseModel):
    error: _Error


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
        status, content = self._post(prompt)
        if status == 400 and b"max_completion_tokens" in content:
            self._limit_name = "max_completion_tokens"
            status, content = self._post(prompt)
        if status != 200:
            kind = Busy if status in _TRANSIENT else SitekbError
            raise kind(f"{self._label} answered {self._complaint(status, content)}.")
        try:
            return _read(_Completion.model_validate_json(content))
        except ValidationError:
            raise SitekbError(
                f"{self._label} did not answer with a chat completion: "
                "SITEKB_MODEL_URL should be a base address, which usually ends in /v1."
            ) from None

    @property
    def _label(self) -> str:
        return f"The model {self.name} at {urlsplit(self.url).netloc}"

    def _post(self, prompt: Prompt) -> tuple[int, bytes]:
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
                session.mount(f"{urlsplit(self.url).scheme}://", Transport())
                response = session.post(
                    f"{self.url}/chat/completions",
                    json=body,
                    headers={"Authorization": f"Bearer {self.key}"} if self.key else {},
                    timeout=(_CONNECT_SECONDS, None),
                    allow_redirects=False,
                    stream=True,
                )
                with response:
                    content = read_body(response, _MAX_REPLY_MB << 20)
        except TimeoutError:
            raise Busy(f"{self._label} did not answer within {REPLY_SECONDS} seconds.") from None
        except requests.RequestException as error:
            raise SitekbError(
                f"{self._label} cannot be reached ({type(error).__name__}): "
                "start its server, or correct SITEKB_MODEL_URL."
            ) from None
        if len(content) > _MAX_REPLY_MB << 20:
            raise SitekbError(f"{self._label} sent a reply of more than {_MAX_REPLY_MB} MB.")
        return response.status_code, content

    def _complaint(self, status: int, content: bytes) -> str:
        try:
            said = _Failure.model_validate_json(content).error.message
        except ValidationError:
            said = content.decode(errors="replace")
        said = said.replace(self.key, "[key]") if self.key else said
        said = " ".join(said.split())[:_MAX_COMPLAINT_CHARS].rstrip(".")
        advice = {401: "SITEKB_MODEL_KEY", 404: "SITEKB_MODEL, and that SITEKB_MODEL_URL has /v1"}
        check = f"; check {advice[status]}" if status in advice else ""
        return f"HTTP {status}{f' ({said})' if said else ''}{check}"


def _read(completion: _Completion) -> Reply:
    choice, usage = completion.choices[0], completion.usage or _Usage()
    text = _THINKING.sub("", choice.message.content or "").strip()
    ending = _ENDINGS.get(choice.finish_reason or "", Ending.COMPLETE)
    if choice.message.refusal:
        text, ending = choice.message.refusal, Ending.REFUSED
    return Reply(text, ending, usage.prompt_tokens, usage.completion_tokens)
