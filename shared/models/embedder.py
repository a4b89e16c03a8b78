"""An embedding model as the settings name it. It is fetched and loaded when first needed."""

import zlib
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from shared.errors import SettingsError, SitekbError, how_to_install
from shared.site.embedding import Embedding, is_folder
from shared.urls import short_hash

if TYPE_CHECKING:
    from shared.models.onnx_model import OnnxModel

_TOKENIZER = "tokenizer.json"
_EXTRA = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")


class Embedder:
    def __init__(self, settings: Embedding) -> None:
        self._settings = settings

    @cached_property
    def identity(self) -> str:
        """Name all that decides the vectors. A folder is known by what it holds."""
        settings = self._settings
        if is_folder(settings.model):
            with suppress(SitekbError):  # loading it will say what is wrong
                checksums = [zlib.crc32(path.read_bytes()) for path in self._paths()]
                settings = settings.model_copy(update={"model": str(checksums)})
        return short_hash(settings.model_dump_json(), 16)

    @cached_property
    def model(self) -> "OnnxModel":
        if not all(map(find_spec, _EXTRA)):
            raise SettingsError(
                f"Hybrid search needs the extra `hybrid`: {how_to_install('hybrid')}, "
                "and then `sitekb sync`."
            )
        from shared.models.onnx_model import OnnxModel

        weights, tokenizer = self._paths()
        return OnnxModel(weights, tokenizer, self._settings)

    def _paths(self) -> list[Path]:
        find = _in_folder if is_folder(self._settings.model) else _from_hub
        return [find(self._settings.model, name) for name in (self._settings.file, _TOKENIZER)]


def _in_folder(folder: str, name: str) -> Path:
    path = Path(folder, name)
    if not path.is_file():
        raise SettingsError(
            f"The embedding model has no file {path}: correct `model` or `file` under [embedding]."
        )
    return path


def _from_hub(model: str, name: str) -> Path:
    """A commit's files never change, so one that is in the hub's cache costs no request."""
    from huggingface_hub import hf_hub_download

    repository, _, commit = model.partition("@")
    try:
        return Path(hf_hub_download(repository, name, revision=commit))
    except Exception as error:  # of the hub, of its HTTP library or of the disk
        raise SitekbError(
            f"{name} of the embedding model {repository} could not be downloaded "
            f"({type(error).__name__}). Run `sitekb sync` when the Hugging Face hub can be "
            "reached, or name a folder that holds the model as `model` under [embedding]."
        ) from error
