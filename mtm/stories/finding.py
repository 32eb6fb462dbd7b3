"""The stage that finds a corpus's stories."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mtm.corpus.posts import StoredPosts
from mtm.corpus.vocabulary import Vocabulary
from mtm.engine import scratch
from mtm.engine.base import Engine
from mtm.lexicon.meanings import Meanings
from mtm.stories.candidates import profiles_of
from mtm.stories.habits import judge
from mtm.stories.joining import join_candidates
from mtm.stories.leads import Concepts, LeadFiles
from mtm.stories.matching import Profiles, Stories
from mtm.stories.search import count_groups, find_candidates


class FoundStories(NamedTuple):
    stories: Stories
    scores: list[float]
    warnings: list[str | None]

    @classmethod
    def none(cls) -> "FoundStories":
        return cls(Stories.none(), [], [])


def find_stories(
    engine: Engine, posts: StoredPosts, vocabulary: Vocabulary, merged: np.ndarray, meanings: Meanings
) -> FoundStories:
    """`merged` has the word that stands for each word and its translations."""
    sizes = [posts.counts["fitted"] if vocabulary.pooled else posts.languages[lang] for lang in vocabulary.languages]
    files, concepts = LeadFiles(posts), Concepts.of(vocabulary, merged, meanings.names, np.array(sizes))
    scratch.save(files.file("concepts"), concepts)
    scratch.write_table(files.file("words"), vocabulary.table)
    candidates = find_candidates(engine, files, vocabulary.languages, len(vocabulary))
    files.folder.delete()
    if not len(candidates):
        return FoundStories.none()
    joined = join_candidates(candidates, concepts, meanings, vocabulary.counts, count_groups(files) > 1)
    return _ranked(candidates, joined, concepts, posts)


def _ranked(candidates: pa.Table, joined: np.ndarray, concepts: Concepts, posts: StoredPosts) -> FoundStories:
    is_kept, score, warning = judge(candidates, joined, posts.hours)
    ranked = np.lexsort((-score, warning != "", ~is_kept))[: is_kept.sum()]
    number = np.zeros(len(score), np.int32)
    number[ranked] = np.arange(len(ranked))
    kept = candidates.filter(is_kept[joined])
    profiles = Profiles(profiles_of(kept), kept["language"].to_numpy())
    stories = Stories(concepts.of_word, concepts.weights, profiles, number[joined[is_kept[joined]]])
    return FoundStories(stories, score[ranked].tolist(), [word or None for word in warning[ranked].tolist()])
