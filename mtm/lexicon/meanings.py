"""What each word means in this corpus, as a vector that all languages share. A post's is the sum of its words'.

A word starts from the encoder's vector, or from a random one that it shares with its translations. It then takes on the
mean vector of its posts, which gives a name such as `amuay` a meaning. All is learned from a bounded sample.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from mtm.corpus.posts import StoredPosts
from mtm.corpus.vocabulary import Vocabulary, list_offsets
from mtm.corpus.words import fitted_batches, name_marks
from mtm.engine import scratch
from mtm.engine.base import Engine
from mtm.engine.partitions import hash_rows
from mtm.engine.strings import as_list
from mtm.kernels.compile import tight_kernel
from mtm.kernels.draw import at
from mtm.kernels.sparse import owners
from mtm.kernels.vector import CACHE_LINE, prefetch
from mtm.lexicon.encoder.exact import NORM
from mtm.lexicon.translations import Translations, row_mover
from mtm.storage.location import Location
from mtm.text.words.frequencies import common_words

FEATURES = 192
_SAMPLE_TOKENS, _FEWEST_PER_LANGUAGE = 500_000, 50_000
_PASSAGE = 40  # tokens; a longer document is cut up, since it has nearly every word
_RANDOM_FEATURES = 384
_RARITY_POWER = 0.25  # of the inverse document frequency. At 0.5, like events are told apart less well
_CONTEXT_WEIGHT, _CONTEXT_PRIOR = 3, 3  # the latter in posts
_LEARNING_STEPS, _LEARNED_WEIGHT = 2, 10  # for a small language with no bridge
# Powers of the variances. Whitening the posts takes weight from what many subjects share, such as `earthquake`.
_WORD_WHITENING, _POST_WHITENING, _RIDGE = 0.5, 0.33, 0.02
# Whitening would set a few words all at right angles. So their ridge is 1 at this many words a feature, and falls
# with the square to _RIDGE. The posts' ridge stays fixed: a larger one makes topics of mere noise recur under any seed.
_WORDS_PER_FEATURE = 2
_WHITENED_POSTS = 20_000
_MOST_LANGUAGE_MEAN = 0.35  # of a post's vector. A longer mean is the language's one subject
_MAJOR_LANGUAGE = 0.25  # of the tokens
_NAME_FROM, _NAME_AT = 0.5, 0.8  # the share of a word's uses that have a capital or are hashtags
# Names tell like events apart. But each language has its own, so among several they would part a subject.
_NAME_WEIGHT = 0.7
_HIDDEN, _CAPITAL, _HASHTAG = -1, 1, 2  # a token's mark, or else 0. Its place can hide whether it is a name
_CAPITALISED_NOUNS = ("de", "lb")
_CONTENT_SHARE = 0.35  # of running text, that is words such as a vocabulary holds, in their commonest forms
_OWN_SHARE = 0.05  # of everyday words, that come from the corpus's own frequencies
_SAMPLE = pa.schema([("key", pa.int64()), ("words", pa.list_(pa.int32())), ("marks", pa.list_(pa.int8()))])
_MOST_SAMPLES_AT_ONCE = 16
_PREFETCH_AHEAD = 12


class EncodedWords(NamedTuple):
    """The encoder's vectors of some words of a vocabulary."""

    words: np.ndarray
    vectors: np.ndarray  # int8
    is_known: np.ndarray  # bool (L): the encoder was trained on the language

    @classmethod
    def none(cls, languages: int) -> "EncodedWords":
        return cls(np.zeros(0, np.int64), np.zeros((0, _RANDOM_FEATURES), np.int8), np.zeros(languages, bool))


class Meanings(NamedTuple):
    rows: np.ndarray  # int32 (V): each word's row of `vectors`. The first is all zeros
    vectors: np.ndarray  # int8 (rows, FEATURES)
    names: np.ndarray  # float32 (V): how surely each word is a name, from 0 to 1
    everyday: np.ndarray  # float32 (V): how much commoner it is in its language at large than here, in bits

    @classmethod
    def of(cls, words: np.ndarray, vectors: np.ndarray, names: np.ndarray, everyday: np.ndarray) -> "Meanings":
        rows = np.zeros(len(names), np.int32)
        rows[words] = 1 + np.arange(len(words))
        return cls(rows, np.pad(vectors, ((1, 0), (0, 0))), names, everyday)

    def dense(self) -> np.ndarray:
        return self.vectors[self.rows]


def learn_meanings(
    engine: Engine,
    posts: StoredPosts,
    vocabulary: Vocabulary,
    translations: Translations,
    encoded: EncodedWords,
    is_bridged: np.ndarray,
) -> Meanings:
    """`is_bridged` marks the languages that the encoder or a dictionary joins to another."""
    tokens = np.bincount(vocabulary.language, vocabulary.counts, len(vocabulary.languages)).clip(1)
    rates = np.maximum(_SAMPLE_TOKENS / tokens.sum(), min(_FEWEST_PER_LANGUAGE, _SAMPLE_TOKENS / len(tokens)) / tokens)
    scratch.write_table(file := posts.work / "sampled_vocabulary", vocabulary.table)
    task = partial(_sample_part, posts, file, vocabulary.languages, rates)
    sample = engine.reduce(task, posts.parts, _joined, _MOST_SAMPLES_AT_ONCE).sort_by("key")
    file.delete()
    offsets, (words, marks) = (
        list_offsets(sample["words"]),
        (pc.list_flatten(sample[n]).to_numpy() for n in _SAMPLE.names[1:]),
    )
    names = _names(vocabulary, words, marks)
    weights = 1 + _NAME_WEIGHT * names * (len(vocabulary.languages) == 1)
    found = word_vectors(offsets, words, vocabulary.language, translations, encoded, is_bridged, weights)
    return Meanings.of(*found, names, everyday_bits(vocabulary))


def _names(vocabulary: Vocabulary, words: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Where every noun has a capital, that shows a name only in a word that is not known to be common."""
    may_be_noun = np.zeros(len(vocabulary), bool)
    for number, lang in enumerate(vocabulary.languages):
        if lang in _CAPITALISED_NOUNS:
            own, listed = np.flatnonzero(vocabulary.language == number), common_words(lang)
            may_be_noun[own] = [not listed or word in listed for word in as_list(vocabulary.table["word"].take(own))]
    as_name = (marks == _HASHTAG) | ((marks == _CAPITAL) & ~may_be_noun[words])
    shares = np.bincount(words, as_name, len(vocabulary)) / (np.bincount(words, marks != _HIDDEN, len(vocabulary)) + 1)
    return ((shares - _NAME_FROM) / (_NAME_AT - _NAME_FROM)).clip(0, 1).astype(np.float32)


def everyday_bits(vocabulary: Vocabulary) -> np.ndarray:
    """A language with no list of frequencies is taken to use the corpus's words more evenly, half of the time."""
    at_large = np.zeros(len(vocabulary))
    for number, lang in enumerate(vocabulary.languages):
        own, listed = np.flatnonzero(vocabulary.language == number), common_words(lang)
        shares = np.array([listed.get(word, 0.0) for word in as_list(vocabulary.table["word"].take(own))])
        evened = np.sqrt(vocabulary.counts[own])
        at_large[own] = shares / max(shares.sum(), _CONTENT_SHARE) if shares.any() else evened / evened.sum() / 2
    return np.log2(_OWN_SHARE + (1 - _OWN_SHARE) * at_large / vocabulary.frequencies).astype(np.float32)


def _sample_part(
    posts: StoredPosts, words: Location, languages: tuple[str, ...], rates: np.ndarray, part: int
) -> pa.Table:
    vocabulary, tables = Vocabulary(languages, scratch.read_table(words)), [_SAMPLE.empty_table()]
    for batch, analysis, fitted in fitted_batches(posts, part):
        language = pc.index_in(analysis["lang"], pa.array(languages)).fill_null(0).to_numpy()
        keys = hash_rows(batch["text"], analysis["lang"])
        if len(chosen := np.flatnonzero(fitted & (keys.view(np.uint64) / 2**64 < rates[language]))):
            own = analysis["words"].take(chosen)
            encoded, (capital, hashtag) = (
                vocabulary.encode(own, False),
                name_marks(as_list(batch["text"].take(chosen)), own),
            )
            marks = np.where(hashtag, _HASHTAG, capital.cast(pa.int8()).fill_null(_HIDDEN)).astype(np.int8)
            columns = encoded.words, marks[encoded.positions]
            lists = (pa.ListArray.from_arrays(encoded.offsets, values) for values in columns)
            tables.append(pa.table([keys[chosen], *lists], schema=_SAMPLE))
    return pa.concat_tables(tables)


def _joined(first: pa.Table, second: pa.Table) -> pa.Table:
    return pa.concat_tables([first, second])


def word_vectors(
    offsets: np.ndarray,
    words: np.ndarray,
    language: np.ndarray,
    translations: Translations,
    encoded: EncodedWords,
    is_bridged: np.ndarray,
    weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The words that get a vector, and their vectors as int8. `offsets` and `words` are the sample's posts."""
    kept = np.union1d(words, encoded.words)
    place = np.arange(len(words)) - offsets[owners(offsets)]
    passage = np.cumsum(place % _PASSAGE == 0) - 1
    cells = (np.ones(len(words), np.float32), (passage, np.searchsorted(kept, words)))
    has = csr_array(cells, (passage.max(initial=-1) + 1, len(kept))).sign()
    posts = has.sum(axis=0)
    rarity = (np.log((has.shape[0] + 1) / posts.clip(1)) ** _RARITY_POWER).astype(np.float32)[:, None]
    own = _first_vectors(kept, language, translations, encoded)
    concept = np.unique(translations.merged[kept], return_inverse=True)[1]
    has_concept = (has @ row_mover(concept, concept.max(initial=-1) + 1).T).sign()

    def contexts(vectors: np.ndarray) -> np.ndarray:
        sums = has_concept.T @ unit_rows(has @ (vectors * rarity))
        return (sums / (has_concept.sum(axis=0) + _CONTEXT_PRIOR)[:, None])[concept]

    def in_context(own: np.ndarray) -> np.ndarray:
        return rarity * (own + np.float32(_CONTEXT_WEIGHT) * contexts(own))

    vectors = in_context(own)
    unbridged = [language[kept] == number for number in np.flatnonzero(~is_bridged)] if len(is_bridged) > 1 else []
    if sparse := [is_own for is_own in unbridged if _must_learn(vectors, has, is_own)]:
        first = own.copy()
        for _ in range(_LEARNING_STEPS):
            learned = contexts(own)
            for is_own in sparse:
                usual = (learned[is_own] * posts[is_own, None]).sum(axis=0) / max(posts[is_own].sum(), 1)
                own[is_own] = unit_rows(first[is_own] + _LEARNED_WEIGHT * (learned[is_own] - usual))
        vectors = in_context(own)
    for is_own in unbridged:  # what all its posts share would gather them in one topic
        mean, length = _language_mean(vectors, has, is_own)
        vectors[is_own] -= (mean * (_MOST_LANGUAGE_MEAN / max(length, _MOST_LANGUAGE_MEAN)) ** 2).astype(np.float32)
    vectors = vectors @ _whitening(unit_rows(has[:_WHITENED_POSTS] @ vectors), _POST_WHITENING)[:, :FEATURES]
    vectors *= 1 if weights is None else weights[kept, None]
    vectors *= 127 / np.abs(vectors).max(initial=1e-30)
    return kept, np.pad(np.rint(vectors).astype(np.int8), ((0, 0), (0, FEATURES - vectors.shape[1])))


def _first_vectors(
    kept: np.ndarray, language: np.ndarray, translations: Translations, encoded: EncodedWords
) -> np.ndarray:
    """Unit vectors. A word that the encoder does not know takes most of its own from its translations."""
    signs = np.random.default_rng(0).integers(2, size=(len(kept), encoded.vectors.shape[1]), dtype=np.int8)
    vectors, places = unit_rows(signs - np.float32(0.5)), np.searchsorted(kept, encoded.words)
    is_known = np.zeros(len(kept), bool)
    if len(places):
        given, spoken = unit_rows(encoded.vectors.astype(np.float32)), language[encoded.words]
        for number in np.unique(spoken):  # much of a vector says only which language the word is in
            given[spoken == number] -= given[spoken == number].sum(axis=0) / (np.count_nonzero(spoken == number) + 1)
        axes = _whitening(given, _WORD_WHITENING, max(_RIDGE, (_WORDS_PER_FEATURE * given.shape[1] / len(given)) ** 2))
        vectors[places], is_known[places] = unit_rows(given @ axes), True
    step = translations.table.matrix(len(language))[kept][:, kept]
    for _ in range(2):
        vectors = np.where(is_known[:, None], vectors, unit_rows(vectors + step @ vectors))
    return vectors


def _must_learn(vectors: np.ndarray, has: csr_array, is_own: np.ndarray) -> bool:
    """With few posts, one step from random vectors leaves a language's subjects too faint.

    Further steps blur like events in a larger language, and find only noise in a minor one that has one subject.
    """
    tokens = has.sum(axis=0)[is_own].sum()
    is_varied = tokens > _MAJOR_LANGUAGE * has.nnz or _language_mean(vectors, has, is_own)[1] < _MOST_LANGUAGE_MEAN
    return bool(is_varied and tokens < _FEWEST_PER_LANGUAGE)


def _language_mean(vectors: np.ndarray, has: csr_array, is_own: np.ndarray) -> tuple[np.ndarray, float]:
    """The mean vector of a language's tokens, and the length of its mean post as a share of a post's."""
    own = has[:, np.flatnonzero(is_own)][: _WHITENED_POSTS * 5]
    if not own.nnz:
        return np.zeros(vectors.shape[1]), 1
    posts = own[np.flatnonzero(np.diff(own.indptr))] @ vectors[is_own]
    mean = posts.mean(axis=0, dtype=np.float64)
    length = np.linalg.norm(mean) / np.linalg.norm(posts, axis=1).mean(dtype=np.float64)
    return mean * len(posts) / own.nnz, float(length)


def _whitening(rows: np.ndarray, power: float, ridge: float = _RIDGE) -> np.ndarray:
    """The principal axes as columns, the first one first, each divided by this power of its variance."""
    whole = np.rint(rows * np.float32(NORM)).astype(np.float64)  # so that the sums are exact
    covariance = whole.T @ whole
    with threadpool_limits(1):  # the last bits of the axes depend on the threads
        variances, axes = np.linalg.eigh(covariance)
    axes *= np.where(axes.sum(axis=0) < 0, -1, 1) * (variances / (variances.mean() + 1) + ridge) ** -power
    return axes[:, ::-1]


def unit_rows(rows: np.ndarray) -> np.ndarray:
    return (rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)).astype(np.float32, copy=False)


def directions_of(sums: np.ndarray) -> np.ndarray:
    """Rows of whole numbers with the length NORM, or 0. Their products are exact: see `encoder/exact.py`."""
    return np.rint(unit_rows(sums.astype(np.float64)) * np.float32(NORM))


def post_vectors(
    offsets: np.ndarray, rows: np.ndarray, vectors: np.ndarray, unknown: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each post's direction, as `directions_of` gives them, and the length of its sum. `rows` are its tokens'.

    `unknown` is added to a post's squared length, for its words that have no vector. It then has less of a direction.
    """
    directions = np.empty((len(offsets) - 1, vectors.shape[1]), np.float32)
    lengths, total = np.empty(len(offsets) - 1, np.float32), np.empty(vectors.shape[1], np.int32)
    _post_vectors(offsets, rows, vectors, unknown.astype(np.float64), total, directions, lengths)
    return directions, lengths


@tight_kernel
def _post_vectors(
    offsets: np.ndarray,
    rows: np.ndarray,
    vectors: np.ndarray,
    unknown: np.ndarray,
    total: np.ndarray,
    directions: np.ndarray,
    lengths: np.ndarray,
) -> None:
    for post in range(len(lengths)):
        total[:], squared = 0, 0
        for token in range(offsets[post], offsets[post + 1]):
            row, ahead = np.uint64(at(rows, token)), at(rows, min(token + _PREFETCH_AHEAD, len(rows) - 1))
            for feature in range(0, len(total), CACHE_LINE):
                prefetch(vectors, ahead * len(total) + feature)
            for feature in range(len(total)):
                total[feature] += vectors[row, feature]
        for feature in range(len(total)):
            squared += np.int64(total[feature]) * total[feature]
        lengths[post] = max(np.sqrt(squared + unknown[post]), 1)
        scale = np.float32(NORM / lengths[post])
        for feature in range(len(total)):
            directions[post, feature] = np.rint(np.float32(total[feature]) * scale)


def sum_by(groups: np.ndarray, count: int, directions: np.ndarray) -> np.ndarray:
    """int64 (count, features). A negative group is left out."""
    sums = np.zeros((count, directions.shape[1]), np.int64)
    _sum_by(groups.astype(np.int64), directions, sums)
    return sums


@tight_kernel
def _sum_by(groups: np.ndarray, directions: np.ndarray, sums: np.ndarray) -> None:
    for row, group in enumerate(groups):
        if 0 <= group < len(sums):
            for feature in range(sums.shape[1]):
                sums[group, feature] += np.int32(directions[row, feature])
