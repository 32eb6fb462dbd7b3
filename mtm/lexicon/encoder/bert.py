"""BERT's forward pass (Devlin et al. 2019), for texts of a few tokens. Each column is a token."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr

from mtm.kernels.compile import tight_kernel
from mtm.lexicon.encoder.linear import Linear, Tensors

_GELU_REACH, _GELU_STEPS = 6, 1024  # steps for each unit


class LayerNorm(NamedTuple):
    gain: np.ndarray
    bias: np.ndarray
    epsilon: np.float32

    @classmethod
    def read(cls, tensor: Tensors, name: str, config: Mapping[str, Any]) -> "LayerNorm":
        gain, bias = (tensor(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return cls(gain, bias, np.float32(config.get("layer_norm_eps", 1e-12)))

    def __call__(self, tokens: np.ndarray, more: np.ndarray) -> np.ndarray:
        """Of their sum, which takes the place of `tokens`."""
        if tokens.shape != more.shape or not len(tokens) == len(self.gain) == len(self.bias):
            raise ValueError(f"a layer does not take the {len(tokens)} features that it is given")
        _normalise(self, tokens, more, *np.zeros((2, tokens.shape[1]), np.float32))
        return tokens


class Layer(NamedTuple):
    heads: int
    query_key_value: Linear
    attention_output: Linear
    attention_norm: LayerNorm
    intermediate: Linear
    output: Linear
    output_norm: LayerNorm

    @classmethod
    def read(cls, tensor: Tensors, name: str, config: Mapping[str, Any]) -> "Layer":
        return cls(
            config["num_attention_heads"],
            Linear.read(tensor, *(f"{name}.attention.self.{part}" for part in ("query", "key", "value"))),
            Linear.read(tensor, f"{name}.attention.output.dense"),
            LayerNorm.read(tensor, f"{name}.attention.output", config),
            Linear.read(tensor, f"{name}.intermediate.dense"),
            Linear.read(tensor, f"{name}.output.dense"),
            LayerNorm.read(tensor, f"{name}.output", config),
        )

    def __call__(self, tokens: np.ndarray, length: int) -> np.ndarray:
        """The columns are the first tokens of all the texts, then their second tokens, and so on to `length`."""
        by_head = self.query_key_value(tokens).reshape(3, self.heads, len(tokens) // self.heads, length, -1)
        mixed = _attend(*by_head).reshape(tokens.shape)
        tokens = self.attention_norm(self.attention_output(mixed), tokens)
        _gelu(wide := self.intermediate(tokens), _normal_cdf(), np.empty(wide.shape[1], np.uint32))
        return self.output_norm(self.output(wide), tokens)


@tight_kernel
def _normalise(norm: LayerNorm, tokens: np.ndarray, more: np.ndarray, means: np.ndarray, spreads: np.ndarray) -> None:
    """`means` and `spreads` start at 0."""
    features = np.float32(len(tokens))
    for feature in range(len(tokens)):
        for token in range(len(means)):
            tokens[feature, token] += more[feature, token]
            means[token] += tokens[feature, token]
    for feature in range(len(tokens)):
        for token in range(len(means)):
            tokens[feature, token] -= means[token] / features
            spreads[token] += tokens[feature, token] * tokens[feature, token]
    for token in range(len(means)):
        spreads[token] = np.sqrt(spreads[token] / features + norm.epsilon)
    for feature in range(len(tokens)):
        gain, bias = norm.gain[feature], norm.bias[feature]
        for token in range(len(means)):
            tokens[feature, token] = tokens[feature, token] / spreads[token] * gain + bias


def _attend(queries: np.ndarray, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each is heads by features by positions by texts."""
    heads, features, length, texts = queries.shape
    scores, mixed = np.zeros((length, heads, length, texts), np.float32), np.zeros_like(values)
    _score(queries, keys, scores)
    # In float32, exp rounds differently from one processor to another.
    weights = np.exp((scores - scores.max(axis=0)).astype(np.float64) / features**0.5)
    _mix((weights / weights.sum(axis=0)).astype(np.float32), values, mixed)
    return mixed


@tight_kernel
def _score(queries: np.ndarray, keys: np.ndarray, scores: np.ndarray) -> None:
    heads, features, length, texts = queries.shape
    for head in range(heads):
        for feature in range(features):
            for key in range(length):
                for query in range(length):
                    for text in range(texts):
                        product = queries[head, feature, query, text] * keys[head, feature, key, text]
                        scores[key, head, query, text] += product


@tight_kernel
def _mix(weights: np.ndarray, values: np.ndarray, mixed: np.ndarray) -> None:
    heads, features, length, texts = values.shape
    for head in range(heads):
        for feature in range(features):
            for key in range(length):
                for query in range(length):
                    for text in range(texts):
                        product = weights[key, head, query, text] * values[head, feature, key, text]
                        mixed[head, feature, query, text] += product


@tight_kernel
def _gelu(inputs: np.ndarray, normal_cdf: np.ndarray, steps: np.ndarray) -> None:
    """`steps` has room for a row. They have a loop of their own, since LLVM makes no vectors of one with a table."""
    last = np.float32(2 * _GELU_REACH * _GELU_STEPS)
    for feature in range(len(inputs)):
        for token in range(len(steps)):
            step = inputs[feature, token] * np.float32(_GELU_STEPS) + np.float32(_GELU_REACH * _GELU_STEPS + 0.5)
            step = step if step > 0 else np.float32(0)
            steps[token] = np.int32(step if step < last else last)
        for token in range(len(steps)):
            inputs[feature, token] *= normal_cdf[steps[token]]


@cache
def _normal_cdf() -> np.ndarray:
    """As a table, since computing it for each input would take longer than the matrix products."""
    return ndtr(np.linspace(-_GELU_REACH, _GELU_REACH, 2 * _GELU_REACH * _GELU_STEPS + 1)).astype(np.float32)
