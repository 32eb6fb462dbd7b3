"""Why a topic as a whole, or a whole run, is not to be trusted."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from mtm.summarise.trust.diagnostics import FEWEST_TOKENS, LEAST_COHERENCE, LEAST_EXCLUSIVITY, MOST_SIMILARITY

Row = Mapping[str, Any]

MEANINGS = {
    "thin": "too few words to go by",
    "chance": "few of its words meet in posts more often than shuffled ones would",
    "template": "its posts repeat much the same words, as a bot's or a copied headline's do",
    "one_author": "most of its posts are by one author",
    "duplicate": "nearly the same as another topic",
    "incoherent": "its words seldom meet in a post",
    "generic": "its words are common in many topics",
    "small": "so much smaller than the others that another seed may fold it into one",
}
_MAIN_PART = 0.25  # of a topic's words: a language with less does not speak for it
_FEWEST_TIES = 3  # one or two may be a name, or a word that was split at its hyphen
_FEWEST_AMONG_REAL = 2  # in a run whose other topics show that its words are not shuffled, over all languages
_SAMENESS, _ONE_AUTHOR = 0.4, 0.5
_OWN_WORDS = 0.5  # the exclusivity of a topic that joins two real subjects, whose words never meet
_LEAST_SIZE = 0.25  # of a mean topic; which of many small subjects get a topic is much a matter of the seed
_BASELESS = ("thin", "chance")
_MOST_BASELESS = 1 / 3  # of a run's topics
_FEWEST_DOCUMENTS, _AMPLE_DOCUMENTS = 10, 200  # for each topic


def topic_warnings(topics: Sequence[Row], diagnostics: pa.Table) -> list[str | None]:
    """`topics` are the rows of `topics/`. A measure that was not taken gives no warning."""
    lists: dict[int, dict[str, Row]] = defaultdict(dict)
    for row in diagnostics.to_pylist():
        lists[row["topic"]][row["lang"]] = row
    strict = [_warning(topic, lists[topic["topic"]], topics, False) for topic in topics]
    if strict.count("chance") > _MOST_BASELESS * len(topics) - strict.count("thin"):
        return strict
    return [_warning(topic, lists[topic["topic"]], topics, True) for topic in topics]


def _warning(topic: Row, lists: Mapping[str, Row], topics: Sequence[Row], is_among_real: bool) -> str | None:
    shares = {part["lang"]: part["share"] for part in topic["language_shares"]}
    main = [lists[lang] for lang, share in shares.items() if share >= min(_MAIN_PART, max(shares.values()))]
    # Among many languages, the largest may be alone in having a quarter. One that is coherent clears the topic.
    large = [lists[lang] for lang, share in shares.items() if share >= min(_MAIN_PART, max(shares.values()) / 2)]
    ties = [own["ties"] for own in (lists.values() if is_among_real else main)]

    def repeats_a_larger_topic(own: Row) -> bool:
        twin = (own["similarity"] or 0) > MOST_SIMILARITY and topics[own["nearest_topic"]]
        return bool(twin and (twin["share"], topic["topic"]) > (topic["share"], twin["topic"]))

    def is_leftover(own: Row) -> bool:
        return own["coherence"] is not None and own["coherence"] < LEAST_COHERENCE and own["exclusivity"] < _OWN_WORDS

    applies = {
        "thin": not topic["share"] or sum(own["tokens"] for own in lists.values()) < FEWEST_TOKENS,
        "chance": None not in ties
        and sum(filter(None, ties)) < (_FEWEST_AMONG_REAL if is_among_real else _FEWEST_TIES),
        "template": all((own["sameness"] or 0) >= _SAMENESS for own in main),
        "one_author": all((own["one_author"] or 0) >= _ONE_AUTHOR for own in main),
        "duplicate": all(map(repeats_a_larger_topic, main)),
        "incoherent": all(map(is_leftover, large)),
        "generic": all(own["exclusivity"] < LEAST_EXCLUSIVITY for own in main),
        "small": topic["share"] * len(topics) < _LEAST_SIZE,
    }
    return next((name for name, holds in applies.items() if holds), None)


def with_warnings(topics: pa.Table, diagnostics: pa.Table) -> pa.Table:
    warnings = pa.array(topic_warnings(topics.to_pylist(), diagnostics), pa.string())
    return topics.set_column(topics.column_names.index("warning"), "warning", warnings)


def run_warning(warnings: Sequence[str | None], documents: int) -> str | None:
    """What to say of a run whose topics have these warnings."""
    topics, baseless = len(warnings), sum(warning in _BASELESS for warning in warnings)
    too_few = f"{documents:,} documents are too few for {topics:,} topic{'s' * (topics > 1)}"
    fix = "add posts" + ", or lower --topics" * (topics > 1)
    if baseless <= _MOST_BASELESS * topics:
        return f"{too_few}: {fix}" if documents < _FEWEST_DOCUMENTS * topics else None
    finding = f"{baseless:,} of {topics:,} topics are no better than chance, as if the posts' words were shuffled"
    if documents < _AMPLE_DOCUMENTS * topics:
        return f"{finding}. Either the posts have no real structure, or {too_few}: {fix}"
    return f"{finding}. The posts have little real structure: check their words with mtm preview, or lower --topics"
