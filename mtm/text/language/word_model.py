"""How likely a word is in one language: by its frequency if it is known, and by its letters if not."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.array_cache import Arrays, CacheEntry
from mtm.engine.strings import bytes_of
from mtm.kernels.compile import tight_kernel
from mtm.text.words.frequencies import unpack_frequencies
from mtm.text.words.normal import without_accents
from mtm.text.words.romanisation import Romanisation
from mtm.text.words.scans import running_sum
from mtm.text.words.string_table import StringTable

LOWEST_FREQUENCY = 3e-7
LOG_LOWEST_FREQUENCY = math.log(LOWEST_FREQUENCY)
UNKNOWN_SHARE = 0.03  # of the running words of posts
UNACCENTED_SHARE = 0.3  # of the times that an accented word is typed
_SPELLING_SAMPLE = 8000
_COMMON_WORDS = 30_000
_SMOOTHING = 4.0
_BITS = 21  # of a code point, so that three fit in one integer
_ONE_LETTER, _TWO_LETTERS = 2**_BITS - 1, 2 ** (2 * _BITS) - 1


class Spellings(NamedTuple):
    """Some words as every language's model reads them."""

    letters: np.ndarray  # their code points, with two spaces before each word and one after it
    sizes: np.ndarray

    @classmethod
    def of(cls, words: pa.Array) -> "Spellings":
        spaced = pc.binary_join_element_wise(*pa.array(["  "], words.type), words, *pa.array([" ", ""], words.type))
        letters = np.frombuffer(bytes_of(spaced)[0].tobytes().decode().encode("utf-32-le"), "<u4").astype(np.int64)
        return cls(letters, pc.utf8_length(words).to_numpy().astype(np.int64))

    def trigrams(self) -> tuple[np.ndarray, np.ndarray]:
        """Those that end in each letter and in the space after a word, and the number of each one's word."""
        letters, word_of = self.letters, np.repeat(np.arange(len(self.sizes)), self.sizes + 1)
        at_each_letter = letters[:-2] << 2 * _BITS | letters[1:-1] << _BITS | letters[2:]
        return at_each_letter.take(np.arange(len(word_of)) + 2 * word_of), word_of


class WordModel:
    """Words are in the form of `normal.fold`."""

    def __init__(self, arrays: Arrays) -> None:
        """As `_model_arrays` makes them."""
        self._words, self._frequencies = StringTable(arrays["words"]), np.append(arrays["frequencies"], 0)
        self._trie = [arrays[name].to_numpy().copy() for name in ("letters", "children", "scores")]
        trigrams = arrays["trigrams"].to_numpy()
        self._total, self._letters = len(trigrams), _Counts(trigrams & _ONE_LETTER)
        self._grams = [(_Counts(grams), _Counts(grams >> _BITS)) for grams in (trigrams & _TWO_LETTERS, trigrams)]

    @classmethod
    def learned(cls, counts: Mapping[str, int]) -> "WordModel":
        total = sum(counts.values()) + 100  # a handful of posts must not make their words look certain
        ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
        return cls(_model_arrays({word: (count - 0.7) / total for word, count in ranked if word and count > 0}))

    def frequencies(self, words: pa.Array) -> np.ndarray:
        """0 for one that is not known."""
        return self._frequencies.take(self._words.find(words))

    def letter_log_probabilities(self, trigrams: np.ndarray) -> np.ndarray:
        """Of each one's last letter, by the common words: after two others, backed off to one other and to none."""
        probabilities = (self._letters.of(trigrams & _ONE_LETTER) + 1) / (self._total + 1000)
        for grams, (counts, contexts) in zip((trigrams & _TWO_LETTERS, trigrams), self._grams, strict=True):
            probabilities = (counts.of(grams) + _SMOOTHING * probabilities) / (contexts.of(grams >> _BITS) + _SMOOTHING)
        return np.log(probabilities)

    def split_log_probabilities(self, joined: Spellings) -> np.ndarray:
        """For words written without spaces, as in a hashtag: the log-probability of their likeliest split."""
        scores = np.empty(len(joined.sizes))
        _best_splits(joined.letters, joined.sizes, *self._trie, np.empty(joined.sizes.max() + 1), scores)
        return scores


def log_probabilities(models: Sequence[WordModel], words: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Words by models; and a mask of the words that any of them knows."""
    frequencies = np.column_stack([model.frequencies(words) for model in models])
    known = frequencies > 0
    scores = np.log(np.where(known, frequencies, 1.0))
    if len(rows := np.flatnonzero(~known.all(axis=1))):
        every_trigram, word_of = Spellings.of(words.take(rows)).trigrams()
        encoded = pa.array(every_trigram).dictionary_encode()
        trigrams, places = encoded.dictionary.to_numpy(), encoded.indices.to_numpy().astype(np.int64)
        sums = [np.bincount(word_of, model.letter_log_probabilities(trigrams).take(places)) for model in models]
        spelled = np.minimum(math.log(UNKNOWN_SHARE) + np.column_stack(sums), LOG_LOWEST_FREQUENCY)
        scores[rows] = np.where(known[rows], scores[rows], spelled)
    return scores, np.asarray(known.any(axis=1))


@tight_kernel
def _best_splits(
    text: np.ndarray,
    sizes: np.ndarray,
    letters: np.ndarray,
    children: np.ndarray,
    scores: np.ndarray,
    best: np.ndarray,
    out: np.ndarray,
) -> None:
    """`best[n]` scores the first n letters of a word. A letter in no part counts as one of the rarest words."""
    first = 2
    for word in range(len(out)):
        size = sizes[word]
        for end in range(size + 1):
            best[end] = LOG_LOWEST_FREQUENCY * end
        for start in range(size):
            best[start + 1] = max(best[start + 1], best[start] + LOG_LOWEST_FREQUENCY)
            node = 0
            for end in range(start, size):
                letter, left = text[first + end], children[node + 1] - children[node]
                if not left:
                    break
                node = children[node]
                while left > 1:
                    node += (left >> 1) * (letters[node + (left >> 1)] <= letter)
                    left -= left >> 1
                if letters[node] != letter:
                    break
                best[end + 1] = max(best[end + 1], best[start] + scores[node])
        out[word], first = best[size], first + size + 3


@cache
def listed_model(lang: str, romanisation: Romanisation | None = None) -> WordModel:
    def compute() -> Arrays:
        frequencies = unpack_frequencies(lang, LOWEST_FREQUENCY)
        if romanisation:  # the list's own words in Latin letters are mostly English
            own = {word: share for word, share in frequencies.items() if not word.isascii()} | romanisation.frequencies
            frequencies = dict(sorted(own.items(), key=itemgetter(1), reverse=True))
        return _model_arrays(frequencies)

    sources = ["text/words", "text/language/word_model.py"]
    return WordModel(
        CacheEntry(f"word-model-{lang}", bool(romanisation), sources, ["wordfreq"]).load_or_compute(compute)
    )


def _model_arrays(frequencies: dict[str, float]) -> Arrays:
    """Changes `frequencies`, which lists the commonest words first."""
    trigrams, _ = Spellings.of(pa.array(islice(frequencies, _SPELLING_SAMPLE), pa.string())).trigrams()
    for word, frequency in list(islice(frequencies.items(), _COMMON_WORDS)):
        if "a" <= word < "\u0250" and not word.isascii():
            bare = without_accents(word)
            frequencies[bare] = max(frequencies.get(bare, 0), frequency * UNACCENTED_SHARE)
    words, shares = pa.array(list(frequencies), pa.string()), pa.array(list(frequencies.values()), pa.float64())
    trie = _trie(Spellings.of(words[:_COMMON_WORDS]), np.log(shares[:_COMMON_WORDS].to_numpy()))
    return {"words": words, "frequencies": shares, "trigrams": pa.array(trigrams)} | trie


def _trie(words: Spellings, word_scores: np.ndarray) -> Arrays:
    """A node for each beginning of a word, with its last letter and the word's score if it is one.

    The children of node n are the nodes from `children[n]` to `children[n + 1]`, in the order of their letters.
    """
    starts, nodes = running_sum(words.sizes + 3)[:-1] + 2, np.zeros(len(words.sizes), np.int64)
    levels, count = [np.array([-1 << _BITS])], 1  # each node's parent and letter
    for depth in range(words.sizes.max(initial=0)):
        longer = np.flatnonzero(words.sizes > depth)
        level, places = np.unique(nodes[longer] << _BITS | words.letters[starts[longer] + depth], return_inverse=True)
        nodes[longer], count = count + places, count + len(level)
        levels.append(level)
    keys, scores = np.concatenate(levels), np.full(count, -math.inf)
    scores[nodes] = word_scores
    letters, children = keys & _ONE_LETTER, np.searchsorted(keys >> _BITS, np.arange(count + 1))
    return {
        "letters": pa.array(letters, pa.int32()),
        "children": pa.array(children, pa.int32()),
        "scores": pa.array(scores),
    }


class _Counts:
    def __init__(self, keys: np.ndarray) -> None:
        self._keys, self._counts = np.unique(np.append(keys, np.iinfo(np.int64).max), return_counts=True)

    def of(self, keys: np.ndarray) -> np.ndarray:
        places = np.searchsorted(self._keys, keys)
        return self._counts[places] * (self._keys[places] == keys)
