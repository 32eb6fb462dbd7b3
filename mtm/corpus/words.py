"""Splitting the stored posts into words, once, and counting them."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.config.corpus import DocumentSettings, PhraseSettings, VocabularySettings
from mtm.corpus.floods import SHINGLE_COUNTS, downsample_floods, sampled_out_posts, store_shingles
from mtm.corpus.near_copies import Shingles, flood_limit
from mtm.corpus.posts import StoredPosts
from mtm.corpus.vocabulary import WORD_COUNTS, Vocabulary, count_pairs, count_words, list_offsets
from mtm.engine import scratch
from mtm.engine.base import Batches, Engine, Rows
from mtm.engine.partitions import hash_columns, run_ranks
from mtm.engine.strings import as_list, replaced
from mtm.kernels.sparse import owners
from mtm.storage import Location
from mtm.text.analysis import ANALYSIS_SCHEMA, not_modelling
from mtm.text.analyzer import Analyzer
from mtm.text.language.serbo_croatian import UNDECIDED
from mtm.text.profile import LanguageProfile, needs_counts
from mtm.text.words.scans import lengths, running_sum

_LEARNED_WORDS = 50_000
_PAIRS_WEIGHED = 200_000  # per language
_BATCHES_PER_SUM = 4
_MOST_TOPS_AT_ONCE = 16
_SUMS = [("count", "sum"), ("posts", "sum")]
_FREQUENCIES = pa.schema([("lang", pa.string()), ("stem", pa.string()), ("count", pa.int64())])


def analyse(posts: pa.RecordBatch, analyzer: Analyzer) -> pa.RecordBatch:
    return analyzer.analyse_batch(posts["text"], _settle(posts, analyzer), posts["token_tags"])


def _settle(posts: pa.RecordBatch, analyzer: Analyzer) -> pa.Array:
    """A guess that is one of the run's languages stands."""
    others = set(posts["guess"].unique().to_pylist()) - ({*analyzer.profile.languages} - {UNDECIDED})
    rows = np.flatnonzero(pc.is_in(posts["guess"], pa.array(others, pa.string())))
    settled = analyzer.settle(*(as_list(posts[name].take(rows)) for name in ("text", "lang", "guess")))
    return replaced(posts["guess"], rows, settled)


def fitted_batches(posts: StoredPosts, part: int) -> Iterator[tuple[pa.RecordBatch, pa.RecordBatch, np.ndarray]]:
    """The posts, their stored analysis, and a mask of those that are fitted: no copy, near-copy or outsize post."""
    sampled_out, first = sampled_out_posts(posts, part), 0
    found = json.loads(file.read_bytes()) if (file := _function_words_file(posts)).exists() else {}
    for batch, analysis in zip(posts.batches(part), scratch.read_batches(_analysis_file(posts, part)), strict=True):
        fitted, analysis = np.asarray(batch["fitted"]) & ~posts.sizes.are_outsize(batch), not_modelling(analysis, found)
        yield batch, analysis, fitted if sampled_out is None else fitted & ~sampled_out[first : first + len(batch)]
        first += len(batch)


def name_marks(texts: list[str], words: pa.ListArray) -> tuple[pa.Array, np.ndarray]:
    """Whether each word has a capital, which is null where that shows no name; and whether it is a hashtag."""
    offsets, flat = list_offsets(words), words.flatten()
    post, (starts, ends) = owners(offsets), (flat.field(name).to_numpy() for name in ("start", "end"))
    characters = np.frombuffer(" ".join(["", *texts]).encode("utf-32-le"), "<U1")
    firsts = running_sum(lengths(texts) + 1)[post] + starts + 1
    is_upper = np.strings.isupper(characters[firsts])
    # A capital shows no name where a sentence may begin, or in a post that gives most words one.
    is_title = (np.bincount(post, 2 * is_upper - 1, len(texts)) > 0)[post]
    is_first = np.arange(len(post)) == offsets[post]
    capital = pa.array(is_upper, mask=is_title | is_first | (starts - np.roll(ends, 1) != 1))
    return capital, np.isin(characters[firsts - 1], ["#", "＃"])


def learn_frequencies(engine: Engine, posts: StoredPosts, analyzer: Analyzer) -> LanguageProfile:
    """The profile with word counts for the languages that have no frequency list."""
    if not needs_counts(analyzer.profile.languages):
        return analyzer.profile
    rows = engine.rows(partial(_count_forms, posts, analyzer), posts.parts, _FREQUENCIES)
    counts = _commonest(rows, _sum_frequencies, _LEARNED_WORDS, posts.parts).to_pylist()
    return analyzer.profile.with_counts({(row["lang"], row["stem"]): row["count"] for row in counts})


def analyse_posts(engine: Engine, posts: StoredPosts, analyzer: Analyzer, settings: DocumentSettings) -> int:
    """Store every post's words. Returns the number of near-copies that are left out of the fit."""
    _function_words_file(posts).delete()  # a stopped job may have left it
    downsampling = settings.copies == "merge" and settings.max_flood_share < 1
    limit = flood_limit(settings.max_flood_share, posts.counts["fitted"]) if downsampling else None
    if not limit:
        engine.map(partial(_analyse_part, posts, analyzer, False), posts.parts)
        return 0
    counts = engine.rows(partial(_analyse_part, posts, analyzer, True), posts.parts, SHINGLE_COUNTS)
    return downsample_floods(engine, posts, counts, limit)


def store_function_words(posts: StoredPosts, profile: LanguageProfile) -> None:
    """From now on the stored words are read as an analyzer with this profile would give them."""
    _function_words_file(posts).write_bytes(json.dumps(profile.function_words).encode())


def count_stems(
    engine: Engine, posts: StoredPosts, settings: VocabularySettings, phrases: Vocabulary | None = None
) -> pa.Table:
    """The commonest stems of the fitted posts, each with its commonest spelling."""
    count = partial(count_words, pooled=settings.pool_languages, phrases=phrases)
    rows = engine.rows(partial(_count_part, posts, count), posts.parts, WORD_COUNTS)
    return _commonest(rows, _sum_spellings, settings.max_words + settings.drop_commonest, posts.parts)


def count_word_pairs(engine: Engine, posts: StoredPosts, pooled: bool, settings: PhraseSettings) -> pa.Table:
    """The commonest pairs of words that could be phrases."""
    rows = engine.rows(partial(_count_part, posts, partial(count_pairs, pooled=pooled)), posts.parts, WORD_COUNTS)
    return _commonest(rows, _sum_spellings, _PAIRS_WEIGHED, posts.parts).filter(pc.field("count") >= settings.min_count)


def _commonest(counts: Rows, add_up: Callable[[Batches], pa.Table], per_language: int, parts: int) -> pa.Table:
    """A stem is summed in one partition, and only each partition's commonest go on, so none holds a whole language."""
    grouped = counts.group(partial(hash_columns, ["lang", "stem"]), parts)
    return grouped.reduce(partial(_top_of_part, add_up, per_language), partial(_top, per_language), _MOST_TOPS_AT_ONCE)


def _top_of_part(add_up: Callable[[Batches], pa.Table], per_language: int, _: int, batches: Batches) -> pa.Table:
    return _top(per_language, add_up(batches))


def _top(per_language: int, *counts: pa.Table) -> pa.Table:
    ranked = pa.concat_tables(counts).sort_by([("lang", "ascending"), ("count", "descending"), ("stem", "ascending")])
    return ranked.filter(run_ranks(ranked, "lang") < per_language)


def _sum_frequencies(batches: Batches) -> pa.Table:
    sums = pa.Table.from_batches(batches, _FREQUENCIES).group_by(["lang", "stem"], use_threads=False)
    return sums.aggregate([("count", "sum")]).rename_columns({"count_sum": "count"})


def _sum_spellings(batches: Batches) -> pa.Table:
    """A row of WORD_COUNTS for each stem, with its commonest spelling."""
    spellings = _by_spelling(pa.Table.from_batches(batches, WORD_COUNTS))
    ranked = spellings.sort_by([("count", "descending"), ("word", "ascending")])
    stems = ranked.group_by(["lang", "stem"], use_threads=False).aggregate([("word", "first"), *_SUMS])
    return stems.rename_columns(WORD_COUNTS.names)


def _by_spelling(counts: pa.Table) -> pa.Table:
    return (
        counts.group_by(["lang", "stem", "word"], use_threads=False)
        .aggregate(_SUMS)
        .rename_columns(counts.column_names)
    )


def _analysis_file(posts: StoredPosts, part: int) -> Location:
    return posts.work / "words" / str(part)


def _function_words_file(posts: StoredPosts) -> Location:
    return posts.work / "function_words.json"


def _count_forms(posts: StoredPosts, analyzer: Analyzer, part: int) -> Batches:
    for batch in posts.batches(part):
        fitted = batch.filter(batch["fitted"])
        counts = analyzer.count_words(as_list(fitted["text"]), as_list(_settle(fitted, analyzer)))
        columns = [[lang for lang, _ in counts], [word for _, word in counts], list(counts.values())]
        yield pa.record_batch(columns, schema=_FREQUENCIES)


def _analyse_part(posts: StoredPosts, analyzer: Analyzer, downsampling: bool, part: int) -> list[pa.RecordBatch]:
    """Returns the part's SHINGLE_COUNTS, if they are needed."""
    shingles = []
    with scratch.batch_writer(_analysis_file(posts, part), ANALYSIS_SCHEMA) as writer:
        for batch in posts.batches(part):
            analysis = analyse(batch, analyzer)
            writer.write_batch(analysis)
            if downsampling:  # leaving out half of a pair would break a link that the user asked for
                alone = np.asarray(pc.and_(batch["fitted"], batch["pair_id"].is_null()))
                shingles.append(Shingles.of(analysis["words"], batch["text"], alone))
    return [store_shingles(posts, part, Shingles.join(shingles))] if downsampling else []


def _count_part(posts: StoredPosts, count: Callable[[pa.ListArray], pa.Table], part: int) -> Batches:
    counts = (count(analysis["words"].filter(fitted)) for _, analysis, fitted in fitted_batches(posts, part))
    while some := list(islice(counts, _BATCHES_PER_SUM)):  # the fewer rows are shuffled, the better
        yield from _by_spelling(pa.concat_tables(some)).to_batches()
