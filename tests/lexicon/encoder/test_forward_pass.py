import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax

from mtm.errors import UserError
from mtm.lexicon.encoder import linear
from mtm.lexicon.encoder.encoder import MOST_TOKENS, Encoder
from mtm.lexicon.encoder.exact import rounded_rows
from mtm.lexicon.encoder.model_files import ModelFiles
from tests.lexicon.encoder.tiny_model import FEATURES, HEADS, LAYERS, TOKENS, change_settings, tiny_weights, write_model

TEXTS = ["rain", "snow wind", "unheard", "queso", "bread cheese onion kitchen butter chicken apple", "fog " * 40, ""]


def reference(text, kind, pooling, dense, prompt=(), first_pooled=0):
    """BERT as its paper writes it: one text, in float64."""
    weights = {name: values.astype(np.float64) for name, values in tiny_weights().items()}

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        standard = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return standard * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    tokens = [TOKENS.get(token, 0) for token in ["[CLS]", *prompt, *text.split()[: MOST_TOKENS - 2], "[SEP]"]]
    rows = {"word": tokens, "position": np.arange(len(tokens)) + 2 * (kind == "xlm-roberta"), "token_type": 0}
    x = norm(sum(weights[f"embeddings.{name}_embeddings.weight"][own] for name, own in rows.items()), "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        parts = [np.split(linear(x, f"{layer}.attention.self.{name}"), HEADS, 1) for name in ("query", "key", "value")]
        heads = [softmax(q @ k.T / np.sqrt(FEATURES / HEADS), axis=1) @ v for q, k, v in zip(*parts, strict=True)]
        x = norm(x + linear(np.hstack(heads), f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        wide = linear(x, f"{layer}.intermediate.dense")
        x = norm(x + linear(wide * (1 + erf(wide / 2**0.5)) / 2, f"{layer}.output.dense"), f"{layer}.output")
    pooled = x[first_pooled:].mean(axis=0) if pooling == "mean" else x[first_pooled]
    return np.tanh(linear(pooled, "linear")) if dense else pooled


@pytest.mark.parametrize("how", [("bert", "mean", False), ("bert", "cls", True), ("xlm-roberta", "mean", False)])
def test_it_gives_the_references_vectors_and_the_same_bits_in_any_batch(tmp_path, how):
    write_model(tmp_path, *how)
    encoder = Encoder(ModelFiles.find(str(tmp_path)))
    vectors = encoder.encode(TEXTS)
    np.testing.assert_allclose(vectors, [reference(text, *how) for text in TEXTS], atol=0.01)
    assert np.concatenate([encoder.encode([text]) for text in TEXTS]).tobytes() == vectors.tobytes()
    assert encoder.encode(TEXTS * 300)[-len(TEXTS) :].tobytes() == vectors.tobytes()


@pytest.mark.parametrize("pooling", ["mean", "cls"])
@pytest.mark.parametrize("include_prompt, first_pooled", [(True, 0), (False, 3)])
def test_the_default_prompt_comes_before_each_text(tmp_path, pooling, include_prompt, first_pooled):
    write_model(tmp_path, pooling=pooling)
    settings = tmp_path / "config_sentence_transformers.json"
    change_settings(settings, prompts={"words": "team coach ", "other": "bread "})
    change_settings(tmp_path / "1_Pooling/config.json", include_prompt=include_prompt)
    plain = ModelFiles.find(str(tmp_path))
    np.testing.assert_allclose(Encoder(plain).encode(["rain"])[0], reference("rain", "bert", pooling, False), atol=0.01)
    change_settings(settings, default_prompt_name="words")
    files = ModelFiles.find(str(tmp_path))
    expected = [reference(text, "bert", pooling, False, ["team", "coach"], first_pooled) for text in TEXTS]
    np.testing.assert_allclose(Encoder(files).encode(TEXTS), expected, atol=0.01)
    assert files.digest != plain.digest  # so no vector is taken from the cache
    change_settings(settings, default_prompt_name="absent")
    with pytest.raises(UserError, match="default_prompt_name absent is none of its prompts"):
        ModelFiles.find(str(tmp_path))


def test_a_model_may_lower_the_case_and_keep_fewer_features(tmp_path):
    write_model(tmp_path)
    whole = Encoder(ModelFiles.find(str(tmp_path))).encode(["rain"])
    change_settings(tmp_path / "sentence_bert_config.json", do_lower_case=True)
    change_settings(tmp_path / "config_sentence_transformers.json", truncate_dim=10)
    assert np.array_equal(Encoder(ModelFiles.find(str(tmp_path))).encode(["RAIN"]), whole[:, :10])


@pytest.mark.parametrize("kind", [ml_dtypes.bfloat16, np.float16, np.float64])
def test_weights_of_any_width_give_the_vectors_of_their_values(tmp_path, kind):
    for name, saved_as in (("narrow", kind), ("usual", np.float32)):
        write_model(tmp_path / name, dense=True)
        for file in (tmp_path / name).rglob("*.safetensors"):
            save_file({key: values.astype(kind).astype(saved_as) for key, values in load_file(file).items()}, file)
    code = (
        "from mtm.lexicon.encoder.encoder import *; print(Encoder(ModelFiles.find(input())).encode(['rain']).tolist())"
    )
    # In a process in which NumPy has not heard of bfloat16.
    printed = subprocess.check_output([sys.executable, "-c", code], input=f"{tmp_path}/narrow", text=True)
    assert printed == f"{Encoder(ModelFiles.find(f'{tmp_path}/usual')).encode(['rain']).tolist()}\n"


@pytest.mark.parametrize("features", [1, 384, 4096])
def test_products_of_rounded_vectors_are_exact_even_where_all_terms_add_up(features):
    vectors = np.random.default_rng(features).lognormal(size=(20, features)).astype(np.float32)
    rows, columns = rounded_rows(vectors)[0], rounded_rows(vectors)[0].T
    assert np.array_equal(rows @ columns, rows.astype(np.int64) @ columns.astype(np.int64))


@pytest.mark.parametrize("outputs, inputs", [(1, 1), (7, 33), (384, 1536)])
def test_the_kernel_gives_the_bits_of_blas(monkeypatch, outputs, inputs):
    random, results = np.random.default_rng(0), []
    tensors = {"a.weight": (outputs, inputs), "a.bias": outputs, "tokens": (inputs, 3 * linear.TILE_COLUMNS)}
    tensors = {name: random.normal(0.5, size=shape).astype(np.float32) for name, shape in tensors.items()}
    for multiplies_pairs in (False, True):
        monkeypatch.setattr(linear, "MULTIPLIES_PAIRS", multiplies_pairs)
        results.append(linear.Linear.read(tensors.get, "a")(tensors["tokens"]))
    assert results[0].tobytes() == results[1].tobytes()
    np.testing.assert_allclose(
        results[0], tensors["a.weight"] @ tensors["tokens"] + tensors["a.bias"][:, None], atol=0.9
    )
