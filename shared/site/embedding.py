"""The `[embedding]` table of `sites.toml`: the model behind hybrid search."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator

from shared.site.tables import Table

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"


def _model(name: str) -> str:
    if not is_folder(name) and not re.fullmatch(r"[\w.-]+/[\w.-]+@[0-9a-f]{40}", name):
        raise ValueError(
            'it must be a folder, as in "./model", or a model of the Hugging Face hub with the '
            'whole hash of a commit, as in "OWNER/NAME@COMMIT"'
        )
    return name


def is_folder(model: str) -> bool:
    return model.startswith(("/", ".", "~/"))


class Embedding(Table):
    model: Annotated[str, AfterValidator(_model)] = DEFAULT_MODEL
    file: str = "onnx/model_quantized.onnx"
    pooling: Literal["mean", "cls"] = "mean"
    query_prefix: str = ""
    passage_prefix: str = ""
