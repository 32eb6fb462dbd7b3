"""A sentence encoder, for texts of a word or two."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from mtm.lexicon.encoder.bert import Layer, LayerNorm
from mtm.lexicon.encoder.linear import TILE_COLUMNS, Linear, Tensors
from mtm.lexicon.encoder.model_files import ModelFiles, Module, pooling_of, reading_model
from mtm.lexicon.encoder.threads import numpy_threads

MOST_TOKENS = 16  # of one text, with its two marks and besides any prompt; a longer one is cut
_BATCH_TOKENS = 256  # so that a layer's outputs stay in the processor's cache


class Encoder:
    def __init__(self, files: ModelFiles) -> None:
        transformer, pooling, *dense = files.modules
        with reading_model(files.name), numpy_threads() as pool:
            config, weights = transformer.config, transformer.weights()
            tensor, names = _tensors(weights), (f"encoder.layer.{n}" for n in range(config["num_hidden_layers"]))
            layers = pool.map(lambda name: Layer.read(tensor, name, config), names)
            self._tokenizer = transformer.tokenizer()
            self._embeddings = weights.get_slice("embeddings.word_embeddings.weight")  # most rows are never read
            first = config["pad_token_id"] + 1 if config["model_type"] == "xlm-roberta" else 0
            self._positions = tensor("embeddings.position_embeddings.weight")[first:]
            self._positions += tensor("embeddings.token_type_embeddings.weight")[0]
            self._norm, self._layers = LayerNorm.read(tensor, "embeddings", config), list(layers)
            self._dense = [(Linear.read(_tensors(step.weights()), "linear"), _has_tanh(step)) for step in dense]
        self._pools_all = pooling_of(pooling) == "mean"
        self._usage, self._most_tokens, self._first_pooled = files.usage, MOST_TOKENS, 0
        if files.usage.prompt:
            before_text = len(self._tokens_with_prompt("")) - 1  # the first mark counts, and the last does not
            self._most_tokens = min(MOST_TOKENS + before_text - 1, len(self._positions))
            self._first_pooled = 0 if pooling.config.get("include_prompt", True) else before_text

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """A row for each text, which does not depend on the other texts. There must be at least one."""
        tokens = list(map(self._tokens, texts))
        lengths, batches = np.array(list(map(len, tokens))), []
        for length in np.unique(lengths):
            alike = np.flatnonzero(lengths == length)
            size = max(_BATCH_TOKENS // length // TILE_COLUMNS, 1) * TILE_COLUMNS
            batches += np.split(alike, range(size, len(alike), size))
        with numpy_threads() as pool:
            vectors = list(pool.map(lambda batch: self._encode_alike(np.array([tokens[n] for n in batch])), batches))
        return np.concatenate(vectors)[np.argsort(np.concatenate(batches))]

    def _tokens(self, text: str) -> list[int]:
        *tokens, end = self._tokens_with_prompt(text)
        return [*tokens[: self._most_tokens - 1], end]

    def _tokens_with_prompt(self, text: str) -> list[int]:
        text = self._usage.prompt + text
        encoding = self._tokenizer.encode(text.lower() if self._usage.lowers_case else text)
        return list(compress(encoding.ids, encoding.attention_mask))  # a tokenizer may be set to pad

    def _encode_alike(self, tokens: np.ndarray) -> np.ndarray:
        """Texts with the same number of tokens need no mask."""
        wanted, tokens = len(tokens), np.pad(tokens, ((0, -len(tokens) % TILE_COLUMNS), (0, 0)), "edge")
        texts, length = tokens.shape
        distinct, places = np.unique(tokens.T.ravel(), return_inverse=True)
        rows = np.concatenate([self._embeddings[token : token + 1] for token in distinct.tolist()])
        rows = rows.astype(np.float32, copy=False)[places]
        hidden = self._norm(np.ascontiguousarray(rows.T), self._positions[:length].T.repeat(texts, axis=1))
        for layer in self._layers:
            hidden = layer(hidden, length)
        first, *others = np.split(hidden, length, axis=1)[min(self._first_pooled, length - 1) :]
        vectors = sum(others, first) / (len(others) + 1) if self._pools_all else np.ascontiguousarray(first)
        for linear, has_tanh in self._dense:
            vectors = np.tanh(linear(vectors), dtype=np.float64).astype(np.float32) if has_tanh else linear(vectors)
        return vectors.T[:wanted, : self._usage.features]


def _tensors(weights: Any) -> Tensors:
    return lambda name: weights.get_tensor(name).astype(np.float32, copy=False)


def _has_tanh(dense: Module) -> bool:
    return bool(dense.config["activation_function"].endswith("Tanh"))
