"""The step of `train` that scores every post, and writes the tables of topics from what the posts show."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from mtm.commands.corpus import Corpus
from mtm.commands.job import Job
from mtm.commands.keys import Keyed, Recalled
from mtm.config import Config
from mtm.corpus.periods import Periods
from mtm.history.lineage import EarlierRun, count_statuses, trace_lineage
from mtm.history.register import Subject, with_labels
from mtm.kernels.sparse_counts import Sums
from mtm.lexicon.translations import entries_of
from mtm.models.chain import Chain
from mtm.models.fitted import Model
from mtm.read.user_tables.labels import Labels
from mtm.runs.folder import MODEL
from mtm.storage.location import Location
from mtm.storage.tables import write_part
from mtm.summarise.aggregator import Aggregator
from mtm.summarise.attrition import fates_of
from mtm.summarise.scoring import PostCounts, score_posts
from mtm.summarise.time.period_words import period_rows
from mtm.summarise.topic_tree import tree_rows
from mtm.summarise.topics import Bridging, topic_rows
from mtm.summarise.trust.warnings import with_warnings

ENOUGH_COVERAGE = 0.7  # of a language's tokens; with less, one-topic posts tend to group by language


class Fitted(NamedTuple):
    chain: Chain
    folder: Location  # of `model/`, and of the tables that follow from it
    model: Model  # as it was read back from there
    checksums: dict[str, str]
    bridges: Sums
    past: Recalled
    keyed: Keyed
    estimated_megabytes: dict[str, int]


class Scored(NamedTuple):
    posts: PostCounts
    subjects: list[Subject]  # the topics of the register
    facts: dict[str, Any]  # its other keys of `run.json`


def score_and_summarise(job: Job, corpus: Corpus, of_corpus: dict[str, Any], fitted: Fitted, labels: Labels) -> Scored:
    config, model, chain = job.config, fitted.model, fitted.chain
    periods = Periods.choose(corpus.posts.hours, config.trends.period)
    aggregator = Aggregator.plan(model, periods, corpus.posts.sizes, config.tables, config.alignment.presence)
    extras = config.tables.tokens, config.documents.unit == "conversation"
    counts, found = score_posts(job.engine, corpus.posts, fitted.folder / MODEL, fitted.folder, *extras, aggregator)
    own_counts, words = chain.prior.by_word(chain.mean_counts()), aggregator.topic_words(found, model)
    earlier = EarlierRun(job.previous.topics(), job.previous.table("topic_words")) if job.previous else None
    seeded = {int(topic): seed.name for topic, seed in zip(chain.guidance.seeded, config.seeds, strict=True)}
    past, matched = fitted.past, fitted.keyed.matched
    subjects = {own.key: own for own in with_labels(matched.subjects, labels)}
    matched = matched._replace(subjects=list(subjects.values()))
    lineage = trace_lineage(words, model.keys, matched, past.edits, earlier)
    topics = topic_rows(
        model,
        own_counts,
        Bridging(chain.translations.merged, comparable_languages(config, model, of_corpus), config.links.hard),
        lineage[: model.topics],
        [[{"lang": lang, "label": label} for lang, label in subjects[key].labels] for key in model.keys],
        words,
        fitted.bridges | found.sums,
        config.alignment,
        config.label_language,
    )
    tables = aggregator.tables(found, model, topics.to_pylist(), config.trends.burst_ratio)
    tables |= {
        "topics": with_warnings(topics, tables["topic_diagnostics"]),
        "topic_words": words,
        "word_translations": entries_of(words, corpus.lexicon.entries),
        "topic_periods": period_rows(job.engine, corpus.posts, aggregator.trends.by_period, found.sums, model),
        "topic_tree": tree_rows(model),
        "lineage": lineage,
    }
    for name, table in tables.items():
        write_part(fitted.folder, name, 0, table)
    diffuse: dict[str, list[str]] = {}
    for row in model.vocabulary.table.take(model.diffuse_words).to_pylist():
        diffuse.setdefault(row["lang"], []).append(row["word"])
    facts = fates_of(found.sums) | {
        "period": periods.unit if corpus.posts.hours else None,
        "seeded_topics": {name: topic for topic, name in seeded.items()},
        "diffuse_words": diffuse,
        "topics_by_status": count_statuses(lineage),
    }
    return Scored(counts, matched.subjects, facts)


def comparable_languages(config: Config, model: Model, of_corpus: dict[str, Any]) -> np.ndarray:
    """Each must be known well, and a chain of translations must lead from one to the other."""
    languages, paired = model.vocabulary.languages, of_corpus["word_pairs"]
    is_encoded = np.array([bool(paired) and lang not in paired["unknown_languages"] for lang in languages])
    coverage = (of_corpus["languages"].get(lang, {}).get("coverage") or {"tokens": 0} for lang in languages)
    is_known = is_encoded | [config.uses_translations and own["tokens"] >= ENOUGH_COVERAGE for own in coverage]
    joined = np.outer(is_encoded, is_encoded)
    for first, second, *_ in config.dictionary_sources:
        if {first, second} <= set(languages):
            joined[languages.index(first), languages.index(second)] = True
    groups = connected_components(joined, directed=False)[1]
    return np.outer(is_known, is_known) & (groups[:, None] == groups)
