"""Sentence embeddings that run on this machine, for the `semantic` extra."""

from functools import cache
from typing import Any

from langchain_core.embeddings import Embeddings

from headway.errors import HeadwayError, require

_BATCH = 32


class MiniLM(Embeddings):
    """all-MiniLM-L6-v2 on ONNX Runtime. The model is downloaded when it is first used."""

    model = "Xenova/all-MiniLM-L6-v2"

    def __init__(self) -> None:
        for module in ("onnxruntime", "tokenizers", "huggingface_hub"):
            require(module, "semantic")

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        batches = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
        return [vector for batch in batches for vector in self._embed(batch)]

    def embed_query(self, text: str) -> list[float]:
        return self._embed([text])[0]

    def _embed(self, texts: list[str]) -> list[list[float]]:
        import numpy as np

        tokenizer, session = _load(self.model)
        encodings = tokenizer.encode_batch(texts)
        width = max(sum(encoding.attention_mask) for encoding in encodings)  # the rest is padding
        ids = np.array([encoding.ids[:width] for encoding in encodings], np.int64)
        mask = np.array([encoding.attention_mask[:width] for encoding in encodings], np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        pooled = (session.run(None, inputs)[0] * mask[:, :, None]).sum(axis=1)
        vectors: list[list[float]] = (pooled / np.linalg.norm(pooled, axis=1, keepdims=True)).tolist()
        return vectors


@cache
def _load(model: str) -> tuple[Any, Any]:
    tokenizer = require("tokenizers", "semantic").Tokenizer.from_file(_file(model, "tokenizer.json"))
    runtime = require("onnxruntime", "semantic")
    session = runtime.InferenceSession(_file(model, "onnx/model.onnx"), providers=["CPUExecutionProvider"])
    return tokenizer.compile(), session


def _file(model: str, name: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(model, name), str):
        return cached
    try:
        return hf_hub_download(model, name)
    except OSError as error:
        raise HeadwayError(
            f"The embedding model {model} could not be downloaded ({type(error).__name__}). "
            "Connect to the network once, or leave out --semantic to recall by keyword."
        ) from error
