"""`--dictionary auto`: pairing the corpus's own words with an encoder."""

from difflib import SequenceMatcher
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from mtm.config.corpus import TranslationSettings
from mtm.corpus.posts import StoredPosts
from mtm.corpus.vocabulary import Vocabulary
from mtm.corpus.words import fitted_batches
from mtm.engine.base import Engine
from mtm.engine.partitions import hash_columns
from mtm.kernels.sparse import owners
from mtm.lexicon.encoder.pairing import Side, pair_words
from mtm.lexicon.encoder.word_vectors import WordVectors, as_matrix
from mtm.lexicon.meanings import EncodedWords
from mtm.lexicon.translations import STEM_PAIRS, both_ways, find_pairs
from mtm.logs import log
from mtm.storage import Location
from mtm.text.analyzer import Analyzer
from mtm.text.words.frequencies import common_words

_PIVOT_WORDS = 12_000  # the other languages share as many
_FEWEST_WORDS = 4_000
_LEAST_PIVOT_SHARE = 0.25  # of the largest language's tokens
_COMMON_NAME = 20  # tokens, of a word that is rare in its language at large
_ALIKE_SPELLING = 0.75
_CONTEXT_TOKENS = 300_000  # of each language
_WORD_BITS, _POST_BITS = 20, 43
_MOST_SAMPLES_AT_ONCE = 16
# As the default encoder's model card lists them, with Bosnian and Norwegian under their other codes.
_KNOWN_LANGUAGES = (
    "ar bg bs ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nb nl no "
    "pl pt ro ru sk sl sq sr sv th tr uk ur vi zh"
)
WORD_PAIRS, WORD_VECTORS = "word_pairs", "_vectors.parquet"  # the folder of --dictionary auto, and a file in it


class WordPairing(NamedTuple):
    """How a job is to pair words."""

    vectors: WordVectors
    usual_pivots: tuple[str, ...] = ()  # the given dictionaries' first languages, and the previous run's pivot
    pivot: str | None = None  # the language that every other is paired with, if the user named it

    def choose_pivot(self, tokens: dict[str, int]) -> str:
        """The largest that the encoder knows, unless a usual one is large enough: two of a size would take turns."""
        encoder = self.vectors.files.name
        largest = max(tokens, key=lambda lang: (tokens[lang] > 0 and knows_language(encoder, lang), tokens[lang]))
        usual = (lang for lang in self.usual_pivots if tokens.get(lang, 0) > _LEAST_PIVOT_SHARE * tokens[largest])
        return self.pivot or next(usual, largest)


class PairedWords(NamedTuple):
    entries: pa.Table  # STEM_PAIRS
    facts: dict[str, Any]  # what run.json says of them
    words: pa.Table  # the `lang` and `stem` of those that were encoded
    vectors: np.ndarray

    def encoded(self, vocabulary: Vocabulary) -> EncodedWords:
        """Only in the languages that the encoder knows. In others its vectors follow the letters, and not the sense."""
        numbers = vocabulary.find(self.words["lang"], self.words["stem"])
        is_known = np.array([lang not in self.facts["unknown_languages"] for lang in vocabulary.languages])
        kept = (numbers >= 0) & is_known[vocabulary.language[numbers]]
        return EncodedWords(numbers[kept], self.vectors[kept], is_known)


def find_word_pairs(
    engine: Engine,
    posts: StoredPosts,
    word_counts: pa.Table,
    given: pa.Table,
    analyzer: Analyzer,
    pairing: WordPairing,
    staged: Location,
) -> PairedWords:
    """The pairs that add to the `given` entries. They are also written to `word_pairs/`, with the vectors."""
    languages, files = analyzer.profile.languages, pairing.vectors.files
    tokens = {lang: pc.sum(word_counts.filter(pc.field("lang") == lang)["count"]).as_py() or 0 for lang in languages}
    pivot = pairing.choose_pivot(tokens)
    words = _words_to_pair(word_counts, pivot, analyzer)
    texts = list(map(analyzer.in_own_script, *words.table.select(["word", "lang"]).to_pydict().values()))
    wanted = pairing.vectors.worth_encoding(texts, words.counts, words.language)
    words, texts = Vocabulary(languages, words.table.filter(wanted)), list(compress(texts, wanted))
    spellings = words.table["word"].to_pylist()
    vectors, encoded = pairing.vectors.of(texts)
    pairing.vectors.save(vectors, staged / WORD_PAIRS / WORD_VECTORS)
    occurrences = _sample_occurrences(engine, posts, words, tokens) if len(languages) > 1 else None

    def side(own: np.ndarray, lang: str) -> Side:
        assert occurrences is not None
        some = occurrences[:, own]
        matrix = as_matrix(vectors, [texts[word] for word in own])
        listed = common_words(lang)
        is_unlisted = [bool(listed) and " " not in texts[word] and texts[word] not in listed for word in own]
        names = np.flatnonzero(is_unlisted & (words.counts[own] >= _COMMON_NAME))
        return Side(matrix, words.counts[own], some[np.flatnonzero(np.diff(some.indptr))], names)

    numbers = {lang: np.flatnonzero(words.language == number) for number, lang in enumerate(languages)}
    known, found = find_pairs(words, both_ways(given)), {}
    for lang in (lang for lang in languages if lang != pivot):
        first, second, pairs = numbers[pivot], numbers[lang], np.zeros((0, 2), np.int64)
        if len(first) and len(second):
            own = pair_words(side(first, pivot), side(second, lang))
            pairs = _untranslated(np.stack([first[own[:, 0]], second[own[:, 1]]], axis=1), known, first, second)
        if not (knows_language(files.name, pivot) and knows_language(files.name, lang)):
            pairs = pairs[[_are_spelled_alike(texts[word], texts[other]) for word, other in pairs]]
        lines = (f"{spellings[word]}\t{spellings[other]}\n" for word, other in pairs)
        (staged / WORD_PAIRS / f"{pivot}-{lang}.tsv").write_bytes("".join(lines).encode())
        log.info(f"{len(pairs):,} word pairs for {pivot}-{lang}")
        found[f"{pivot}-{lang}"] = pairs
    facts = {"encoder": files.name, "revision": files.revision, "words": len(vectors), "encoded": encoded}
    facts |= {"pivot": pivot, "pairs": {name: len(pairs) for name, pairs in found.items()}}
    facts["unknown_languages"] = [lang for lang in languages if not knows_language(files.name, lang)]
    sides = (words.table.take(own) for own in np.concatenate([np.zeros((0, 2), np.int64), *found.values()]).T)
    entries = pa.table([own[name] for own in sides for name in ("lang", "stem")], schema=STEM_PAIRS)
    return PairedWords(entries, facts, words.table.select(["lang", "stem"]), as_matrix(vectors, texts))


def knows_language(encoder: str, lang: str) -> bool:
    """Another encoder than the default is taken to know them all."""
    return lang in _KNOWN_LANGUAGES.split() or not encoder.startswith(TranslationSettings().encoder)


def _are_spelled_alike(word: str, other: str) -> bool:
    """In a language that the encoder does not know, it is right only about names and borrowed words."""
    return SequenceMatcher(None, word, other).ratio() >= _ALIKE_SPELLING


def _words_to_pair(word_counts: pa.Table, pivot: str, analyzer: Analyzer) -> Vocabulary:
    """Each language's commonest, without those whose spelling would be read as another word in a dictionary."""
    languages, parts = analyzer.profile.languages, []
    ranked = word_counts.sort_by([("count", "descending"), ("stem", "ascending")])
    for lang in languages:
        most = _PIVOT_WORDS if lang == pivot else max(_PIVOT_WORDS // (len(languages) - 1), _FEWEST_WORDS)
        own = ranked.filter(pc.field("lang") == lang)[:most]
        reads_back = pc.equal(analyzer.single_stems(own["word"].to_pylist(), lang), own["stem"])
        parts.append(own.filter(pc.or_kleene(reads_back, pc.match_substring(own["stem"], " "))))
    return Vocabulary(languages, pa.concat_tables(parts).combine_chunks())


def _untranslated(pairs: np.ndarray, known: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A dictionary is surer than the encoder, so a second word that it translates to a first gets no other."""
    translated = known[np.isin(known[:, 0], second) & np.isin(known[:, 1], first)]
    return pairs[~np.isin(pairs[:, 1], translated[:, 0])]


def _sample_occurrences(engine: Engine, posts: StoredPosts, words: Vocabulary, tokens: dict[str, int]) -> csr_array:
    """Posts by words, for a bounded sample of each language's posts that their texts choose."""
    rates = np.array([min(_CONTEXT_TOKENS / max(tokens[lang], 1), 1) for lang in words.languages] + [0])
    cells = engine.reduce(partial(_sample_part, posts, words, rates), posts.parts, _union, _MOST_SAMPLES_AT_ONCE)
    hashes, rows = np.unique(cells >> _WORD_BITS, return_inverse=True)
    return csr_array((np.ones(len(cells), np.int32), (rows, cells % 2**_WORD_BITS)), (len(hashes), len(words)))


def _sample_part(posts: StoredPosts, words: Vocabulary, rates: np.ndarray, part: int) -> np.ndarray:
    """Each cell holds the hash of a post's text and the number of one of its words."""
    cells = []
    for batch, analysis, fitted in fitted_batches(posts, part):
        hashes = hash_columns(["text"], batch) % 2**_POST_BITS
        language = pc.index_in(analysis["lang"], pa.array(words.languages)).fill_null(-1).to_numpy()
        if (chosen := fitted & (hashes < rates[language] * 2**_POST_BITS)).any():
            encoded = words.encode(analysis["words"].filter(chosen), alternatives=False)
            cells.append(hashes[chosen][owners(encoded.offsets)] << _WORD_BITS | encoded.words)
    return _union(*cells)


def _union(*cells: np.ndarray) -> np.ndarray:
    ordered = np.sort(np.concatenate([np.zeros(0, np.int64), *cells]))  # many times as fast as np.unique
    return ordered[np.diff(ordered, prepend=-1) > 0]
