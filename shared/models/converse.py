"""A model in Amazon Bedrock, through its Converse API."""

import json
import sys
from typing import Any

import boto3
from botocore.config import Config

from shared.models.base import REPLY_SECONDS, Ending, Prompt, Reply, Schema
from shared.models.bedrock_calls import CLIENT_CONFIG, explained
from shared.models.regions import default_model

_ENDINGS = {
    "end_turn": Ending.COMPLETE,
    "tool_use": Ending.COMPLETE,
    "max_tokens": Ending.CUT_OFF,
    "model_context_window_exceeded": Ending.CUT_OFF,
    "stop_sequence": Ending.CUT_OFF,
    "content_filtered": Ending.REFUSED,
    "guardrail_intervened": Ending.REFUSED,
}
# These can be made to call a tool, and not all of them take a schema in `outputConfig`.
_FORCED_CALLERS = ("amazon.nova", "anthropic.", "application-inference-profile")


class ConverseModel:
    parallelism = 4
    safe_message_chars = sys.maxsize  # Bedrock refuses what is too long

    def __init__(self, session: boto3.Session, name: str) -> None:
        self.name = name or default_model(session.region_name)
        config = CLIENT_CONFIG.merge(Config(read_timeout=REPLY_SECONDS))
        self._client = session.client("bedrock-runtime", config=config)

    def reply(self, prompt: Prompt) -> Reply:
        with explained(f"answer with the model {self.name}"):
            reply = self._client.converse(
                modelId=self.name,
                system=[{"text": prompt.instructions}],
                messages=[{"role": "user", "content": [{"text": prompt.message}]}],
                inferenceConfig={"maxTokens": prompt.max_tokens},
                **(self._structured(prompt.schema) if prompt.schema else {}),
            )
        message = reply["output"].get("message")
        blocks = message["content"] if message else []
        calls = [json.dumps(block["toolUse"]["input"]) for block in blocks if "toolUse" in block]
        text = calls[0] if calls else "".join(block.get("text", "") for block in blocks)
        ending, usage = _ENDINGS.get(reply["stopReason"], Ending.MALFORMED), reply["usage"]
        return Reply(text.strip(), ending, usage["inputTokens"], usage["outputTokens"])

    def _structured(self, schema: Schema) -> dict[str, Any]:
        if any(family in self.name for family in _FORCED_CALLERS):
            tool = {"name": schema.name, "inputSchema": {"json": schema.definition}}
            choice = {"tool": {"name": schema.name}}
            return {"toolConfig": {"tools": [{"toolSpec": tool}], "toolChoice": choice}}
        described = {"name": schema.name, "schema": json.dumps(schema.definition)}
        text_format = {"type": "json_schema", "structure": {"jsonSchema": described}}
        return {"outputConfig": {"textFormat": text_format}}
