"""The modelled words, and the step from analysed posts to word numbers."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from mtm.config.corpus import VocabularySettings
from mtm.corpus.phrases import WordPairs
from mtm.engine.strings import distinct_rows
from mtm.kernels.sparse import Sparse, first_uses, gather, offsets_of, owners
from mtm.text.words.stems import shares_stem_by_chance
from mtm.text.words.string_table import StringTable

POOLED = "mul"  # ISO 639's code for several languages
WORD_COUNTS = pa.schema(
    [("lang", pa.string()), ("stem", pa.string()), ("word", pa.string()), ("count", pa.int64()), ("posts", pa.int64())]
)


class Encoded(NamedTuple):
    """The modelled tokens of some posts."""

    offsets: np.ndarray  # each post's tokens
    readings: Sparse  # each token's candidate words, likeliest first
    positions: np.ndarray  # each token's place among all the posts' words
    phrases: WordPairs  # the tokens that are two words; the first has the token's place
    unknown: np.ndarray  # each post's words that would be modelled, but are not in the vocabulary

    @property
    def words(self) -> np.ndarray:
        return self.readings.columns[self.readings.offsets[:-1]]

    def where(self, kept: np.ndarray) -> "Encoded":
        """The posts of this mask, without their phrases."""
        offsets, tokens = gather(self.offsets, np.flatnonzero(kept))
        return Encoded(
            offsets, self.readings.take(tokens), self.positions[tokens], WordPairs.none(), self.unknown[kept]
        )

    def occurrences(self, words: int) -> csr_array:
        """Posts by words: 1 where the post has the word."""
        ones = np.ones(len(self.positions), np.int64)
        tokens = csr_array((ones, self.words, self.offsets.copy()), (len(self.offsets) - 1, words))
        tokens.sum_duplicates()
        return tokens.sign()


def list_offsets(lists: pa.ListArray) -> np.ndarray:
    return offsets_of(pc.list_value_length(lists).fill_null(0).to_numpy())


def _keys(langs: pa.Array, stems: pa.Array, pooled: bool) -> pa.Array:
    return stems if pooled else pc.binary_join_element_wise(langs, stems, " ")


def count_words(words: pa.ListArray, pooled: bool, phrases: "Vocabulary | None" = None) -> pa.Table:
    """Tokens and posts of each spelling of each modelled stem. A post counts under its first spelling of a stem.

    A spelling may have several rows, which add up.
    """
    flat = phrases.join_phrases(words)[0] if phrases else words.flatten()
    modelled = flat.field("modelled").to_numpy(zero_copy_only=False)
    columns = (flat.field(name).filter(modelled) for name in ("lang", "stem", "spelling"))
    return _count(pooled, owners(list_offsets(words))[modelled], *columns)


def count_pairs(words: pa.ListArray, pooled: bool) -> pa.Table:
    """The same for the pairs of words that could be phrases."""
    flat, post = words.flatten(), owners(list_offsets(words))
    pairs = WordPairs.of(flat, post)
    stems = pairs.stems(flat)
    return _count(pooled, post[pairs.firsts], flat.field("lang").take(pairs.firsts), stems, stems)


def _count(pooled: bool, post: np.ndarray, langs: pa.Array, stems: pa.Array, spellings: pa.Array) -> pa.Table:
    spelled, distinct = distinct_rows(langs, stems, spellings)
    distinct[0] = pa.repeat(POOLED, len(distinct[0])) if pooled else distinct[0]
    is_first = first_uses(post, StringTable().add(_keys(distinct[0], distinct[1], pooled))[spelled])
    counts = [np.bincount(own, minlength=len(distinct[0])) for own in (spelled, spelled[is_first])]
    return pa.table(distinct + counts, schema=WORD_COUNTS)


@dataclass(frozen=True)
class Vocabulary:
    languages: tuple[str, ...]
    table: pa.Table  # WORD_COUNTS; a word's number is its row

    @classmethod
    def select(cls, languages: tuple[str, ...], counts: pa.Table, settings: VocabularySettings) -> "Vocabulary":
        languages = (POOLED,) if settings.pool_languages else languages
        common = counts.filter(pc.field("count") >= settings.min_count).sort_by(
            [("count", "descending"), ("stem", "ascending")]
        )
        parts = [
            common.filter(pc.field("lang") == lang).slice(settings.drop_commonest, settings.max_words)
            for lang in languages
        ]
        return cls(languages, pa.concat_tables(parts).combine_chunks())

    def __len__(self) -> int:
        return self.table.num_rows

    @property
    def pooled(self) -> bool:
        return self.languages == (POOLED,)

    @cached_property
    def language(self) -> np.ndarray:
        return pc.index_in(self.table["lang"], pa.array(self.languages)).to_numpy().astype(np.uint8)

    @cached_property
    def counts(self) -> np.ndarray:
        return self.table["count"].to_numpy()

    @cached_property
    def frequencies(self) -> np.ndarray:
        """Each word's share of its language's tokens."""
        return self.counts / np.bincount(self.language, self.counts).clip(1)[self.language]

    @cached_property
    def _index(self) -> tuple[StringTable, np.ndarray]:
        """The distinct keys, and the first word with each. Arrow's `index_in` would hash them again for every batch."""
        keys = StringTable()
        numbers = keys.add(_keys(self.table["lang"], self.table["stem"], self.pooled))
        return keys, np.append(np.unique(numbers, return_index=True)[1], -1).astype(np.int32)

    def sum_by_language(self, counts: np.ndarray) -> np.ndarray:
        """`counts` has a row for each word, or for each of the first words."""
        language = self.language[: len(counts)]
        return np.stack([counts[language == number].sum(0, np.float64) for number in range(len(self.languages))])

    def idf(self, posts: np.ndarray) -> np.ndarray:
        """Inverse document frequency within each word's language, given the posts per language."""
        return np.log((posts[self.language] + 1.0) / np.clip(self.table["posts"].to_numpy(), 1, None)).clip(0)

    def find(self, langs: pa.Array | str, stems: pa.Array) -> np.ndarray:
        """The number of each word, or -1."""
        if isinstance(langs, pa.DictionaryArray):
            rows, distinct = distinct_rows(langs, stems)
            return self.find(*distinct).take(rows)
        (known, words), keys = self._index, _keys(langs, stems, self.pooled)
        return words.take(known.find(keys.fill_null("")))

    @cached_property
    def _phrases(self) -> np.ndarray:
        return np.flatnonzero(pc.match_substring(self.table["stem"], " "))

    def is_misread(self, text: str, word: int) -> bool:
        """Whether a typed word of unknown language has the stem of this one only by chance."""
        row = self.table.slice(word, 1).to_pylist()[0]
        return shares_stem_by_chance(text, row["word"], row["stem"], set(self.languages) - {row["lang"]})

    def phrases_with(self, lang: str, stem: str) -> list[int]:
        phrases = self.table.take(self._phrases)
        holds = pc.or_(pc.starts_with(phrases["stem"], f"{stem} "), pc.ends_with(phrases["stem"], f" {stem}"))
        return self._phrases[np.asarray(pc.and_(holds, pc.is_in(phrases["lang"], pa.array([lang, POOLED]))))].tolist()

    def join_phrases(self, words: pa.ListArray) -> tuple[pa.StructArray, WordPairs]:
        """All the posts' words with this vocabulary's phrases joined, and where those are."""
        flat = words.flatten()
        if not (len(self._phrases) and len(flat)):
            return flat, WordPairs.none()
        pairs = WordPairs.of(flat, owners(list_offsets(words)))
        pairs = pairs.where(self.find(flat.field("lang").take(pairs.firsts), pairs.stems(flat)) >= 0).without_overlaps()
        return pairs.join(flat), pairs

    def encode(self, words: pa.ListArray, alternatives: bool = True) -> Encoded:
        """A word is a token if its likeliest reading is modelled. Its other modelled readings are its candidates."""
        flat, phrases = self.join_phrases(words)
        positions = np.flatnonzero(flat.field("modelled").to_numpy(zero_copy_only=False))
        likeliest = self.find(flat.field("lang").take(positions), flat.field("stem").take(positions))
        unknown = np.diff(np.searchsorted(positions[likeliest < 0], list_offsets(words))).astype(np.int32)
        positions, likeliest = positions[likeliest >= 0], likeliest[likeliest >= 0]
        offsets = np.searchsorted(positions, list_offsets(words)).astype(np.int32)
        rows, candidates, priors = np.arange(len(positions)), likeliest, np.ones(len(positions), np.float32)
        listed = flat.field("readings").take(positions)
        if alternatives and not self.pooled and len(listed.flatten()):
            readings, token = listed.flatten(), owners(list_offsets(listed))
            found = self.find(readings.field("lang"), readings.field("stem"))
            probability = readings.field("probability").to_numpy()
            own = found == candidates[token]
            priors[token[own]] = probability[own]
            other = (found >= 0) & ~own
            rows, candidates = np.r_[rows, token[other]], np.r_[candidates, found[other]]
            priors = np.r_[priors, probability[other]]
        return Encoded(offsets, Sparse.of(rows, candidates, priors, len(positions)), positions, phrases, unknown)
