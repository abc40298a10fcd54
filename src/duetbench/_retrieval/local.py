"""An ONNX embedding model in this process, from Hugging Face or a folder."""

import hashlib
from collections.abc import Sequence
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from duetbench._core.errors import InputError
from duetbench._core.usage import Usage
from duetbench._players.models import Misconfigured
from duetbench._players.models.files import model_file

_TOKENS = 256
_PACKAGES = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")


class LocalEmbedder:
    """The mean of the token vectors, over the first 256 tokens."""

    spent = Usage()
    priced = True

    def __init__(self, name: str) -> None:
        if not all(map(find_spec, _PACKAGES)):
            raise InputError("Local embeddings need an extra: pip install 'duetbench[knowledge]'.")
        self._name = name
        self.settings = {"provider": "local", "model": name, "tokens": _TOKENS}

    @cached_property
    def identity(self) -> str:
        digests = []
        for path in self._files:
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
        return f"onnx mean {_TOKENS} {digests}"

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        import numpy as np

        session, tokenizer = self._model
        vectors = []
        for text in texts:  # One at a time, so that no vector depends on the rest of its batch.
            tokens = tokenizer.encode(text)
            known = {
                "input_ids": tokens.ids,
                "attention_mask": tokens.attention_mask,
                "token_type_ids": tokens.type_ids,
            }
            feed = {i.name: np.array([known[i.name]], np.int64) for i in session.get_inputs()}
            output = session.run(None, feed)[0][0]
            vectors.append((output.mean(axis=0) if output.ndim == 2 else output).tolist())
        return vectors

    @cached_property
    def _files(self) -> tuple[Path, Path]:
        file = partial(model_file, self._name, advice='name its folder: "embedder": "local/FOLDER"')
        return file("onnx/model.onnx", "model.onnx"), file("tokenizer.json")

    @cached_property
    def _model(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer

        weights, vocabulary = map(str, self._files)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Searches run side by side already.
        try:
            session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(vocabulary)
        except Exception as error:  # Neither library has a class of its own for a bad file.
            raise Misconfigured(f"The embedder {self._name} cannot be loaded: {error}") from None
        tokenizer.no_padding()
        tokenizer.enable_truncation(_TOKENS)
        return session, tokenizer
