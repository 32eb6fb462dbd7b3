"""The one path by which a post gets its story: it goes to the nearest profile that it is near enough to."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.corpus.vocabulary import Encoded, Vocabulary
from mtm.kernels.compile import tight_kernel
from mtm.kernels.draw import at
from mtm.kernels.sparse import Sparse, first_uses, greatest_in_rows, offsets_of, owners

NO_STORY = -1
# Runs that exist must assign as they did, so a change to any of these takes a new format.
_LEAD_TOKENS = 40  # a longer post is known by its start
_LEAST_COSINE = 0.25  # with two shared concepts or more
_FOREIGN_SHARE = 0.4  # of the cosine with a profile of another language, where like events are told apart less well
_UNKNOWN_WEIGHT = 6.0  # of a word that the run never saw
_MOST_PROFILES_PER_CONCEPT = 96  # which bounds the work for a post


class Leads(NamedTuple):
    """The distinct concepts at the start of each post, in the order of its words."""

    offsets: np.ndarray  # int32
    concepts: np.ndarray  # int32
    unknown: np.ndarray  # int32 (posts): its words that are not in the vocabulary

    @classmethod
    def of(cls, encoded: Encoded, concept_of_word: np.ndarray) -> "Leads":
        post, tokens, words = owners(encoded.offsets), np.diff(encoded.offsets), encoded.words
        # A word that is scored only by its translations has no concept.
        is_used = (np.arange(len(post)) - encoded.offsets[post] < _LEAD_TOKENS) & (words < len(concept_of_word))
        post, concepts = post[is_used], concept_of_word[words[is_used]]
        firsts = first_uses(post, concepts)
        unknown = encoded.unknown * _LEAD_TOKENS // tokens.clip(_LEAD_TOKENS)
        offsets = offsets_of(np.bincount(post[firsts], minlength=len(tokens)))
        return cls(offsets, concepts[firsts].astype(np.int32), unknown.astype(np.int32))

    def vectors(self, weights: np.ndarray) -> Sparse:
        post, values = owners(self.offsets), weights[self.concepts].astype(np.float64)
        lengths = np.sqrt(np.bincount(post, values**2, len(self.unknown)) + self.unknown * _UNKNOWN_WEIGHT**2)
        return Sparse(self.offsets, self.concepts, (values / lengths[post]).astype(np.float32))


class Profiles(NamedTuple):
    """Each is the pruned mean of some posts in one language."""

    rows: Sparse  # (profiles, V), of length 1
    language: np.ndarray  # int32


@dataclass(frozen=True)
class Stories:
    """What a model keeps of its stories. Each has a profile for each language, or for each way of telling it."""

    concept_of_word: np.ndarray  # int32 (V): the word that stands for it and its translations
    weights: np.ndarray  # float32 (V): each concept's inverse document frequency
    profiles: Profiles
    story_of_profile: np.ndarray  # int32

    @classmethod
    def none(cls) -> "Stories":
        numbers = np.zeros(0, np.int32)
        return cls(numbers, np.zeros(0, np.float32), Profiles(Sparse.empty(), numbers), numbers)

    @property
    def count(self) -> int:
        return int(self.story_of_profile.max(initial=NO_STORY)) + 1

    @cached_property
    def _index(self) -> "ProfileIndex":
        return ProfileIndex.of(self.profiles, len(self.weights))

    def assign(self, encoded: Encoded, vocabulary: Vocabulary, langs: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """Each post's story, or NO_STORY, and its cosine with that."""
        posts = len(encoded.unknown)
        if not self.count:
            return np.full(posts, NO_STORY, np.int32), np.zeros(posts, np.float32)
        vectors = Leads.of(encoded, self.concept_of_word).vectors(self.weights)
        profile, cosine = self._index.of_posts(vectors, language_numbers(vocabulary, langs))
        return np.append(self.story_of_profile, np.int32(NO_STORY))[profile], cosine


def language_numbers(vocabulary: Vocabulary, langs: pa.Array) -> np.ndarray:
    return pc.index_in(langs, pa.array(vocabulary.languages)).fill_null(0).to_numpy()


class ProfileIndex(NamedTuple):
    """For each concept, the profiles in which it weighs most."""

    postings: Sparse
    language: np.ndarray

    @classmethod
    def of(cls, profiles: Profiles, concepts: int) -> "ProfileIndex":
        by_concept = profiles.rows.matrix(concepts).tocsc()
        kept = greatest_in_rows(by_concept.indptr, by_concept.data, _MOST_PROFILES_PER_CONCEPT)
        offsets = offsets_of(np.diff(by_concept.indptr).clip(max=_MOST_PROFILES_PER_CONCEPT))
        postings = Sparse(offsets, by_concept.indices[kept].astype(np.int32), by_concept.data[kept])
        return cls(postings, profiles.language.astype(np.int32))

    def of_posts(self, posts: Sparse, language: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.nearest(posts, language, np.full(len(language), len(self.language)), _LEAST_COSINE, _FOREIGN_SHARE)

    def nearest(
        self, rows: Sparse, language: np.ndarray, before: np.ndarray, least_cosine: float, foreign_share: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's nearest of the profiles `before` its own number, or -1, and their cosine."""
        # numba compiles again for arrays that are read-only, as Arrow's are.
        arrays = (np.require(array, requirements="W") for array in (*rows, *self.postings))
        numbers = self.language, language.astype(np.int32), before.astype(np.int32)
        found = np.empty(len(before), np.int32), np.empty(len(before), np.float32)
        buffers = np.zeros(len(self.language), np.float32), *np.zeros((2, len(self.language) + 1), np.int32)
        _nearest(*arrays, *numbers, least_cosine, float(foreign_share), *buffers, *found)
        return found


@tight_kernel
def _nearest(
    offsets: np.ndarray,
    concepts: np.ndarray,
    values: np.ndarray,
    posting_offsets: np.ndarray,
    posting_profiles: np.ndarray,
    posting_values: np.ndarray,
    profile_language: np.ndarray,
    language: np.ndarray,
    before: np.ndarray,
    least_cosine: float,
    foreign_share: float,
    sums: np.ndarray,
    last_row: np.ndarray,
    met: np.ndarray,
    nearest: np.ndarray,
    cosines: np.ndarray,
) -> None:
    """Most profiles share just one concept with a row, so only those that it meets a second time are listed."""
    for row in range(len(before)):
        count, best, best_cosine, once = 0, -1, 0.0, 2 * row + 1
        for cell in range(offsets[row], offsets[row + 1]):
            value, concept = values[cell], concepts[cell]
            for place in range(posting_offsets[concept], posting_offsets[concept + 1]):
                profile = np.uint32(at(posting_profiles, place))
                meetings = last_row[profile] - once + 1  # 0 or less for none
                met[np.uint32(count)] = profile
                count += meetings == 1
                last_row[profile] = once + (meetings > 0)
                sums[profile] = sums[profile] * np.float32(meetings > 0) + value * at(posting_values, place)
        for other in met[:count]:
            cosine = sums[other] * (1.0 if profile_language[other] == language[row] else foreign_share)
            if cosine > max(best_cosine, least_cosine) and other < before[row]:
                best, best_cosine = other, cosine
        nearest[row], cosines[row] = best, best_cosine
