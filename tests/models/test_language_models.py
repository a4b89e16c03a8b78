import json
import time
from contextlib import suppress
from socketserver import StreamRequestHandler

import boto3
import pytest
from botocore.stub import ANY, Stubber

from shared.errors import Busy, SettingsError, SitekbError
from shared.models import chat_completions
from shared.models.base import Ending, Prompt, Reply, Schema
from shared.models.choice import choose_model
from shared.models.converse import ConverseModel
from tests.standins.chat import completion
from tests.standins.server import LoopbackServer

SCHEMA = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
PROMPT = Prompt("Be brief.", "Hello?", 50, Schema("greeting", SCHEMA))


@pytest.mark.parametrize(
    ("sent", "text", "ending"),
    [
        (completion(" Hi. "), "Hi.", Ending.COMPLETE),
        (completion("<think>Hm [2].</think>\nHi."), "Hi.", Ending.COMPLETE),
        (completion("<think>Hm", "length"), "", Ending.CUT_OFF),
        (completion('{"a', "length"), '{"a', Ending.CUT_OFF),
        (completion(None, "content_filter"), "", Ending.REFUSED),
        (completion(None, refusal="I will not."), "I will not.", Ending.REFUSED),
    ],
)
def test_a_completion_says_how_it_ended(chat, sent, text, ending):
    chat.replies = [(200, sent)]
    assert choose_model().reply(PROMPT) == Reply(text, ending, 100, 10)
    assert chat.requests[0]["response_format"]["json_schema"]["schema"] == SCHEMA


@pytest.mark.parametrize("suffix", ["/", "/chat/completions", " "])
def test_an_address_works_as_people_paste_it(chat, monkeypatch, suffix):
    monkeypatch.setenv("SITEKB_MODEL_URL", chat.url + suffix)
    assert choose_model().reply(PROMPT).text == chat.answer


def test_the_limit_is_sent_by_the_name_that_the_server_asks_for(chat):
    chat.replies = [(400, {"error": {"message": "Use 'max_completion_tokens' instead."}})]
    assert choose_model().reply(PROMPT).text == chat.answer
    assert [request.get("max_completion_tokens") for request in chat.requests] == [None, 50]


@pytest.mark.parametrize(
    ("reply", "kind", "cause"),
    [
        ((429, {"error": "Slow down"}), Busy, "HTTP 429.*Slow down"),
        ((404, {}), SitekbError, "has /v1"),
        ((200, {"choices": []}), SitekbError, "not answer with a chat completion"),
        ((200, "<html>"), SitekbError, "not answer with a chat completion"),
        ((200, completion("a" * 2**21)), SitekbError, "more than 2 MB"),
    ],
)
def test_a_failure_names_its_cause(chat, reply, kind, cause):
    chat.replies = [reply]
    with pytest.raises(SitekbError, match=cause) as raised:
        choose_model().reply(PROMPT)
    assert raised.type is kind


def test_a_server_that_drips_its_reply_is_given_up(chat, monkeypatch):
    class Dripping(StreamRequestHandler):
        def handle(self):
            with suppress(OSError):  # until the client hangs up
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                while True:
                    self.wfile.write(b" ")
                    time.sleep(0.01)

    server = LoopbackServer(Dripping)
    server.start()
    monkeypatch.setenv("SITEKB_MODEL_URL", server.url)
    monkeypatch.setattr(chat_completions, "REPLY_SECONDS", 0.1)
    with pytest.raises(Busy, match="did not answer within"):
        choose_model().reply(PROMPT)
    server.stop()


def test_a_server_that_is_down_is_named(chat):
    chat.server.stop()
    with pytest.raises(SitekbError, match=r"127\.0\.0\.1:\d+ cannot be reached"):
        choose_model().reply(PROMPT)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SITEKB_MODEL_KEY", "hunter2"),
        ("SITEKB_MODEL_KEY", "hunter2\nX: y"),
        ("SITEKB_MODEL_URL", "http://me:hunter2@localhost/v1"),
    ],
)
def test_no_message_shows_a_key(chat, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(SitekbError, match="SITEKB_MODEL_KEY") as raised:
        choose_model().reply(PROMPT)
    assert "hunter2" not in str(raised.value)


def test_an_address_needs_a_name_even_in_a_stack(chat, monkeypatch):
    monkeypatch.delenv("SITEKB_MODEL")
    with pytest.raises(SettingsError, match="Set SITEKB_MODEL"):
        choose_model(session=boto3.Session())


@pytest.mark.parametrize(
    ("name", "way", "block", "stop", "ending"),
    [
        ("us.amazon.nova-lite-v1:0", "toolConfig", "toolUse", "tool_use", Ending.COMPLETE),
        ("openai.gpt-oss-120b-1:0", "outputConfig", "text", "end_turn", Ending.COMPLETE),
        ("openai.gpt-oss-120b-1:0", "outputConfig", "text", "max_tokens", Ending.CUT_OFF),
        ("eu.anthropic.claude", "toolConfig", "text", "guardrail_intervened", Ending.REFUSED),
        ("eu.anthropic.claude", "toolConfig", "text", "malformed_tool_use", Ending.MALFORMED),
    ],
)
def test_converse_asks_for_a_schema_as_the_model_takes_it(name, way, block, stop, ending):
    model = ConverseModel(boto3._get_default_session(), name)
    blocks = {"text": '{"a": 1}', "toolUse": {"toolUseId": "1", "name": "x", "input": {"a": 1}}}
    content = [{"reasoningContent": {"reasoningText": {"text": "Hm."}}}, {block: blocks[block]}]
    reply = {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": stop,
        "usage": {"inputTokens": 3, "outputTokens": 2, "totalTokens": 5},
        "metrics": {"latencyMs": 1},
    }
    expected = dict.fromkeys(["modelId", "system", "messages", way], ANY)
    with Stubber(model._client) as stub:
        stub.add_response("converse", reply, expected | {"inferenceConfig": {"maxTokens": 50}})
        assert model.reply(PROMPT) == Reply(json.dumps({"a": 1}), ending, 3, 2)
