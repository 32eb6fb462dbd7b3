"""The function words that no list has, found from a bounded sample of each language's posts.

The test is whether a common word tells anything of the rest of its post. Its *pull* is the squared distance between the
mean IDF vector of its posts, without the word itself, and that of all posts. Function words have about 0.001, and the
main words of subjects 0.005 to 0.1. The keyword by which a dump was collected has no pull either, so a word is kept if
it looks like one.
"""

from collections.abc import Collection, Mapping
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from mtm.corpus.posts import StoredPosts
from mtm.corpus.vocabulary import POOLED, list_offsets
from mtm.corpus.words import fitted_batches, name_marks
from mtm.engine.base import Engine
from mtm.engine.partitions import ascending, hash_rows
from mtm.engine.strings import as_list
from mtm.kernels.sparse import owners
from mtm.text.words.frequencies import common_words
from mtm.text.words.normal import fold
from mtm.text.words.stop_words import has_full_list

_SAMPLE_POSTS, _SAMPLE_TOKENS, _WORDS_PER_POST = 10_000, 150_000, 200
_LEAST_SHARE, _FEWEST_POSTS = 0.02, 20  # a rarer word leads no topic
_PASSAGE = 20  # words; a long post has every word, so a word's company is judged in its first passage
_OPENING = 6  # posts that begin with as many of the same words count once
_MOST_PULL = (
    0.0015  # for a word of the mean length. Function words are short, so one of half that may have four times it
)
_PULL_ERROR = 0.03  # over the word's posts, this is about the standard error of its pull
_MOST_FORCED = 0.1  # of the posts that chance would leave without the word, the share that has it
_LEAST_REPEATS = 2 / 3  # of those that chance would give
_MOST_CAPITALS, _MOST_HASHTAGS = 0.15, 0.01
_WELL_KNOWN = 1e-5  # of running text
_KEYNESS = 100  # a keyword is this many times as common in the posts as in its language
_SAMPLE = pa.schema(
    [
        ("post", pa.int64()),
        ("place", pa.int64()),
        ("lang", pa.string()),
        ("stem", pa.string()),
        ("modelled", pa.bool_()),
        ("letters", pa.int32()),
        ("capital", pa.bool_()),
        ("hashtag", pa.bool_()),
    ]
)


def find_function_words(
    engine: Engine, posts: StoredPosts, counts: pa.Table, sizes: Mapping[str, int], kept: Collection[tuple[str, str]]
) -> dict[str, dict[str, str]]:
    """By language, each one's stem and spelling.

    `counts` are WORD_COUNTS, `sizes` has the posts of each language, and `kept` the languages and stems that must stay.
    """
    candidates, rates = {}, {}
    for lang, size in sizes.items():
        own = counts.filter(pc.field("lang").isin([lang, POOLED]))
        if words := {stem: word for stem, word in _candidates(own, lang, size).items() if (lang, stem) not in kept}:
            tokens = own["count"].to_numpy().sum()
            candidates[lang] = words
            rates[lang] = min(_SAMPLE_POSTS / size, max(_SAMPLE_TOKENS / tokens, _SAMPLE_POSTS / 5 / size))
    if not candidates:
        return {}
    sample = pa.concat_tables(engine.map(partial(_sample, posts, rates), posts.parts))
    sample = sample.sort_by(ascending("post", "place", "stem"))
    found = {
        lang: {stem: words[stem] for stem in _passing(sample.filter(pc.field("lang") == lang), list(words))}
        for lang, words in candidates.items()
    }
    return {lang: words for lang, words in found.items() if words}


def _candidates(counts: pa.Table, lang: str, posts: int) -> dict[str, str]:
    """The common words, less those that the language's frequency list shows to be content words."""
    common = counts.filter(pc.field("posts") >= max(_LEAST_SHARE * posts, _FEWEST_POSTS))
    if not (posts and len(common)):
        return {}
    usual, tokens = common_words(lang), counts["count"].to_numpy().sum()

    def is_content(stem: str, word: str, count: int) -> bool:
        frequency = max(usual.get(fold(word), 0), usual.get(stem, 0))
        return frequency >= _WELL_KNOWN and (has_full_list(lang) or count / tokens > _KEYNESS * frequency)

    rows = common.sort_by([("count", "descending"), ("stem", "ascending")]).to_pylist()
    return {row["stem"]: row["word"] for row in rows if not is_content(row["stem"], row["word"], row["count"])}


def _sample(posts: StoredPosts, rates: Mapping[str, float], part: int) -> pa.Table:
    """The words of each language's share of the fitted posts, chosen by their texts."""
    tables = [_SAMPLE.empty_table()]
    for batch, analysis, fitted in fitted_batches(posts, part):
        language = pc.index_in(analysis["lang"], pa.array(list(rates))).fill_null(len(rates)).to_numpy()
        keys = hash_rows(batch["text"], analysis["lang"]).view(np.uint64)
        chosen = np.flatnonzero(fitted & (keys / 2**64 < np.array([*rates.values(), 0])[language]))
        if len(chosen):
            tables.append(
                _words(keys[chosen].view(np.int64), as_list(batch["text"].take(chosen)), analysis.take(chosen))
            )
    return pa.concat_tables(tables)


def _words(keys: np.ndarray, texts: list[str], analysis: pa.RecordBatch) -> pa.Table:
    """As _SAMPLE. Those in another language than their post are left out."""
    words, offsets = analysis["words"].flatten(), list_offsets(analysis["words"])
    post = owners(offsets)
    place, letters = np.arange(len(post)) - offsets[post], pc.subtract(words.field("end"), words.field("start"))
    columns = [keys[post], place, *map(words.field, ("lang", "stem", "modelled")), letters]
    table = pa.table([*columns, *name_marks(texts, analysis["words"])], schema=_SAMPLE)
    return table.filter(np.asarray(pc.equal(table["lang"], analysis["lang"].take(post))) & (place < _WORDS_PER_POST))


def _passing(sample: pa.Table, candidates: list[str]) -> list[str]:
    """`sample` has one language's words, post by post."""
    words = sample.to_pandas().astype({"capital": float}).drop_duplicates(["post", "place"])  # copies may be fitted
    words["place"] = words.groupby("post").cumcount()
    words["word"], stems = words["stem"].factorize()
    openings = words[words["place"] < _OPENING].pivot(index="post", columns="place", values="word").drop_duplicates()
    words = words[words["post"].isin(openings.index)]
    post, word = words["post"].factorize()[0], words["word"].to_numpy()
    tokens, passages = (
        csr_array((np.ones(chosen.sum()), (post[chosen], word[chosen])), (len(openings), len(stems)))
        for chosen in (np.ones(len(post), bool), (words["modelled"] & (words["place"] < _PASSAGE)).to_numpy())
    )
    numbers, passages = stems.get_indexer(candidates), passages.sign()
    numbers = numbers[numbers >= 0]
    numbers = numbers[passages.sum(axis=0)[numbers] >= max(_LEAST_SHARE * len(openings), _FEWEST_POSTS)]
    if not len(numbers):
        return []
    own = words.groupby("word")[["letters", "capital", "hashtag"]].mean().loc[numbers]
    length = own["letters"].to_numpy() / words["letters"].mean()
    is_name = (own["capital"] > _MOST_CAPITALS) | (own["hashtag"] > _MOST_HASHTAGS)
    is_keyword = is_name.to_numpy() | _is_forced(tokens, numbers, length < 0.5)
    return stems[numbers[(length < 1) & (_pulls(passages, numbers) * length**2 < _MOST_PULL) & ~is_keyword]].tolist()


def _pulls(has: csr_array, words: np.ndarray) -> np.ndarray:
    """`has` is posts by words. Means are over pairs of different posts, which leaves no bias, and an error is added."""
    total, posts = has.shape[0], has.sum(axis=0)
    vectors = has * np.log(total / posts.clip(1))
    vectors = (vectors / np.sqrt((vectors**2).sum(axis=1)).clip(1e-9)[:, None]).tocsr()
    sums, squares = ((has[:, words].T @ values).toarray() for values in (vectors, vectors**2))
    all_sums, all_squares, own = vectors.sum(axis=0), (vectors**2).sum(axis=0), posts[words, None]
    distances = (
        (sums**2 - squares) / (own * (own - 1))
        - 2 * (sums * all_sums - squares) / (own * (total - 1))
        + (all_sums**2 - all_squares) / (total * (total - 1))
    )
    distances[np.arange(len(words)), words] = 0
    return distances.sum(axis=1).clip(0) + _PULL_ERROR / posts[words]


def _is_forced(tokens: csr_array, words: np.ndarray, is_tiny: np.ndarray) -> np.ndarray:
    """`tokens` is posts by words. Whether a word is in more posts than if its tokens fell anywhere, as a query's is.

    Grammar too can force a tiny word into nearly every post, but that one recurs in them.
    """
    own, sizes = tokens[:, words], tokens.sum(axis=1)
    counts, posts = own.sum(axis=0), own.sign().sum(axis=0)
    by_chance = (1 - (1 - counts / sizes.sum()) ** sizes[:, None]).sum(axis=0)
    recurs = counts - posts > _LEAST_REPEATS * (counts - by_chance)
    return (posts - by_chance >= _MOST_FORCED * (len(sizes) - by_chance)) & ~(is_tiny & recurs)
