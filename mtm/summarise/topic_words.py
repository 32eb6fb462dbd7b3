"""`topic_words/`: each topic's top words, with how often and in which spelling its posts use them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.kernels.sparse import owners
from mtm.kernels.sparse_counts import SparseCounts
from mtm.models.fitted import Model
from mtm.models.protocol import Scores

TOPIC_WORDS = pa.schema(
    [
        ("topic", pa.int32()),
        ("lang", pa.string()),
        ("rank", pa.int32()),
        ("word", pa.string()),
        ("stem", pa.string()),
        ("probability", pa.float64()),
        ("count", pa.int64()),
    ]
)
_FEWEST_CANDIDATES = 100  # a list
SPELLINGS = pa.schema([("cell", pa.int64()), ("word", pa.string()), ("count", pa.int64())])


class Candidates(NamedTuple):
    """The words that may be listed, in the model's order. Only these are counted, which bounds what tasks return."""

    cells: np.ndarray  # int64: word * K + topic
    probability: np.ndarray

    @classmethod
    def of(cls, model: Model, count: int) -> "Candidates":
        count = max(count, _FEWEST_CANDIDATES)
        lists = [own for lang in model.vocabulary.languages for own in enumerate(model.top_words(lang, count))]
        cells = np.concatenate([words * model.topics + topic for topic, (words, _) in lists])
        return cls(cells, np.concatenate([probability for _, (_, probability) in lists]))

    def count_spellings(
        self, words: pa.ListArray, scores: Scores, fitted: np.ndarray, model: Model
    ) -> tuple[pa.Table, SparseCounts]:
        """SPELLINGS of the `fitted` posts, and all their tokens by language and topic."""
        kept = np.flatnonzero(fitted[owners(scores.encoded.offsets)] & (scores.topics < model.topics))
        word, topic = scores.words[kept].astype(np.int64), scores.topics[kept]
        cells = word * model.topics + topic
        listed = np.asarray(pc.is_in(cells, pa.array(self.cells)))
        flat = scores.encoded.phrases.join(words.flatten()) if len(scores.encoded.phrases.firsts) else words.flatten()
        spellings = flat.field("spelling").take(scores.encoded.positions[kept[listed]])
        tokens = pa.table([cells[listed], spellings, np.ones(len(spellings), np.int64)], schema=SPELLINGS)
        language = model.vocabulary.language[word].astype(np.int64)
        return add_spellings(tokens), SparseCounts.tally(language * model.topics + topic)

    def rows(self, spellings: pa.Table, tokens: SparseCounts, model: Model, most: int) -> pa.Table:
        """Where posts have one topic, words are ranked by their counts, and otherwise by the model's probabilities."""
        commonest_first = spellings.sort_by([("count", "descending"), ("word", "ascending")])
        used = commonest_first.group_by("cell", use_threads=False).aggregate([("word", "first"), ("count", "sum")])
        used = used.take(pc.index_in(self.cells, used["cell"].combine_chunks()))
        (word, topic), vocabulary = np.divmod(self.cells, model.topics), model.vocabulary
        count, language = used["count_sum"].fill_null(0).to_numpy(), vocabulary.language[word].astype(np.int64)
        probability, lists = self.probability, topic * len(vocabulary.languages) + language
        if model.scorer.traits.is_counted_as_scored:
            totals = tokens.dense((len(vocabulary.languages), model.topics), np.int64)[language, topic]
            is_used = np.bincount(lists, count)[lists] > 0
            # A list of which no word was used keeps the model's, so that every language has its rows.
            probability = np.where(is_used, count / np.maximum(totals, 1), probability)

        order = np.lexsort((-probability, lists))
        rank = np.arange(1, len(order) + 1) - np.searchsorted(lists[order], lists[order])
        words = vocabulary.table.take(word)
        columns = {
            "topic": topic,
            "lang": words["lang"],
            "rank": rank[np.argsort(order)],
            "word": pc.coalesce(used["word_first"], words["word"]),
            "stem": words["stem"],
            "probability": probability,
            "count": count,
        }
        return pa.table(columns, TOPIC_WORDS).take(order[(rank <= most) & (probability[order] > 0)])


def add_spellings(*tables: pa.Table) -> pa.Table:
    sums = pa.concat_tables(tables).group_by(["cell", "word"], use_threads=False).aggregate([("count", "sum")])
    return sums.select(["cell", "word", "count_sum"]).rename_columns(SPELLINGS.names)
