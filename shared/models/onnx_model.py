"""Turn a text into a vector, with an ONNX model. This needs the extra `hybrid`."""

import os
import re
from importlib import import_module
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from shared.errors import SettingsError
from shared.site.embedding import Embedding

MAX_TOKENS = 256  # small models are trained on no more. A tokenizer's own file may say fewer.
MIN_KNOWN_SHARE = 0.6  # of words. For the default model: English 0.85, other languages under 0.5.
MULTILINGUAL_VOCABULARY = 100_000  # one language takes some 30,000 to 50,000 tokens

_SAMPLE_WORDS = 500
# Indic, South-East Asian and East Asian scripts, in which any two characters count as a word.
_PAIRED = "\u0900-\u17ff\u3041-\ud7a3"
# Fewer letters than these are a token in any language.
_WORD = re.compile(rf"[{_PAIRED}]{{2}}|[^\W\d_{_PAIRED}]{{3,}}")

Vector = NDArray[np.float32]


class OnnxModel:
    def __init__(self, weights: Path, tokenizer: Path, settings: Embedding) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it is read on import
        runtime = import_module("onnxruntime")
        options = runtime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._settings = settings
        try:
            self._session = runtime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
            self._embed("")  # a model of another kind loads too, and fails only here
        except Exception as error:  # the two libraries share no narrower class
            raise SettingsError(
                f"The embedding model in {tokenizer.parent} cannot be used: {error!r:.200}"
            ) from error

    def embed_query(self, text: str) -> Vector:
        return self._embed(self._settings.query_prefix + text)

    def embed_passage(self, text: str) -> Vector:
        return self._embed(self._settings.passage_prefix + text)

    def knows(self, text: str) -> bool:
        """Tell whether a text is in the model's language: whether most words are one token."""
        if self._tokenizer.get_vocab_size() >= MULTILINGUAL_VOCABULARY:
            return True
        words = _WORD.findall(text.lower())
        words = words[:: len(words) // _SAMPLE_WORDS + 1]
        known = sum(map(self._is_token, words))
        return bool(words) and known >= MIN_KNOWN_SHARE * len(words)

    def _is_token(self, word: str) -> bool:
        ids = self._tokenizer.encode(f" {word}", add_special_tokens=False, padding=None).ids
        return len(ids) == 1 and bool(self._tokenizer.decode(ids))  # "unknown" decodes to nothing

    def _embed(self, text: str) -> Vector:
        """One text at a time: in a batch, a quantized model's result depends on the others."""
        text = text.encode(errors="replace").decode()  # a command line can hold lone surrogates
        encoded = self._tokenizer.encode(text, padding=None, truncation=Truncation(MAX_TOKENS))
        inputs = {
            "input_ids": encoded.ids,
            "attention_mask": encoded.attention_mask,
            "token_type_ids": encoded.type_ids,
        }
        wanted = (each.name for each in self._session.get_inputs())
        feed = {name: np.array([inputs[name]], np.int64) for name in wanted}
        tokens = np.atleast_2d(self._session.run(None, feed)[0][0])  # one row if it pools itself
        vector: Vector = tokens[0] if self._settings.pooling == "cls" else tokens.mean(axis=0)
        return vector / np.linalg.norm(vector)
