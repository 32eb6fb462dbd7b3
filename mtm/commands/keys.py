"""What `train` takes from the previous run's register, and the keys that it gives tonight's topics."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mtm.commands.corpus import Corpus
from mtm.commands.job import Job
from mtm.corpus.earlier_words import by_current_rules
from mtm.curate.carried import group_topics
from mtm.history.drops import drop_guards
from mtm.history.inheritance import PreviousTopics
from mtm.history.matching import Matched, Matching, are_present
from mtm.history.profiles import NightWords
from mtm.history.register import TOPIC, Register, dropped_profiles, ended_keys, shown_keys, with_labels
from mtm.history.word_rates import Yardstick, with_night
from mtm.models.chain import Chain
from mtm.models.curated import without_steps
from mtm.models.fitted import Model
from mtm.models.priors.pseudo_counts import NEW
from mtm.read.user_tables.edits import Edits, named_keys
from mtm.read.user_tables.labels import Labels


class Recalled(NamedTuple):
    """The past, as it is judged before the fit."""

    register: Register
    edits: Edits
    topics: PreviousTopics | None  # those that the fit starts from
    keys: list[str]  # of each of them
    hidden: int  # the topics that merges and drops are expected to take away


class Keyed(NamedTuple):
    matched: Matched
    groups: list[list[int]]  # the fitted topics of each that is shown
    keys: list[str]  # of the fitted topics. The first of a group has the key that it is shown under

    @property
    def hides_topics(self) -> bool:
        return len(self.groups) < len(self.keys)


def recall(job: Job, corpus: Corpus, labels: Labels) -> Recalled:
    """A subject whose words are absent tonight guides no topic, and one whose words are back does again."""
    if not job.previous:
        return Recalled(Register([]), {}, None, [], 0)
    register, edits, (model, _) = job.previous.register, job.previous.edits, without_steps(job.previous.model)
    words, counts = by_current_rules(
        model.vocabulary, model.counts[:, : model.topics], model.analyzer, corpus.vocabulary
    )
    subjects, tonight = register.subjects, NightWords(corpus.vocabulary)
    if words is not model.vocabulary:  # it had earlier rules for words, and its topics' are known by today's
        profiles = NightWords(words).profiles(counts)
        again = {own.key: profiles[own.numbers[0]] for own in register.of_kind(TOPIC) if own.numbers}
        subjects = [
            own._replace(anchor=again.get(own.key, own.anchor), last=again.get(own.key, own.last)) for own in subjects
        ]
    register = register._replace(subjects=with_labels(subjects, labels), words=with_night(register.words, words))

    topics, edited = register.of_kind(TOPIC), named_keys(edits)
    present = [own for own, is_present in zip(topics, are_present(topics, tonight), strict=True) if is_present]
    back = [own for own in present if not own.numbers and (own.is_absent or own.label or own.key in edited)]
    back = [own for own in back if own.key not in ended_keys(edits)]
    keys = [key for _, key in sorted((number, own.key) for own in topics for number in own.numbers)]
    goes_on = np.isin(keys, [own.key for own in present])
    previous = PreviousTopics.of(words, counts, corpus.vocabulary).only(goes_on)
    previous = previous.with_returning([own.last for own in back], tonight)
    shown = shown_keys(topics, edits)
    parts = Counter(shown[key] for key in (*np.compress(goes_on, keys), *(own.key for own in back)))
    hidden = parts.total() - len(parts.keys() - {None})
    return Recalled(register, edits, previous, keys + [own.key for own in back], hidden)


def matching_of(job: Job, corpus: Corpus, merged: np.ndarray, register: Register) -> Matching:
    previous, words = job.previous, NightWords(corpus.vocabulary, merged)
    ancestry, edits = (f"{previous.identity} {previous.generation}", previous.edits) if previous else ("", {})
    return Matching(
        Yardstick(register.words, words, dropped_profiles(register.subjects, edits)),
        corpus.lexicon.meanings,
        job.night,
        _median_hour(corpus.posts.hours),
        ancestry,
        edits,
        job.config.continuity.min_similarity,
    )


def _median_hour(posts_by_hour: Mapping[int, int]) -> int | None:
    if not posts_by_hour:
        return None
    return int(np.quantile(list(posts_by_hour), 0.5, weights=list(posts_by_hour.values()), method="inverted_cdf"))


def give_keys(job: Job, corpus: Corpus, chain: Chain, model: Model, past: Recalled) -> tuple[Model, Keyed]:
    """The model with its topics' keys, and with a guard on each that is dropped."""
    matching, subjects = (
        matching_of(job, corpus, chain.translations.merged, past.register),
        past.register.of_kind(TOPIC),
    )
    counts = chain.prior.by_word(chain.mean_counts())[:, : model.topics]
    origin = enumerate(chain.guidance.origin.tolist())
    started = {topic: past.keys[source] for topic, source in origin if source != NEW}
    seeded = {int(topic): seed.name for topic, seed in zip(chain.guidance.seeded, job.config.seeds, strict=True)}
    # Seed words say what a topic is about, so it has the key that had their name.
    before = job.previous.fitted_seeded_topics if job.previous else {}
    named = {own.label: own.key for own in sorted(subjects, key=lambda own: own.last_night)}
    named |= {name: past.keys[topic] for name, topic in before.items()}
    fixed = {topic: key for key, topic in {named[name]: n for n, name in seeded.items() if name in named}.items()}
    matched = matching.match(TOPIC, subjects, matching.words.profiles(counts), fixed, started)
    names = {matched.keys[topic]: name for topic, name in seeded.items() if name not in before}
    matched = matched._replace(subjects=[own._replace(label=names.get(own.key, own.label)) for own in matched.subjects])

    shown = shown_keys(matched.subjects, past.edits)
    numbers = {row["topic_key"]: row["topic"] for row in job.previous.topics()} if job.previous else {}
    groups, keys = group_topics(matched.keys, shown, numbers), list(matched.keys)
    for first, *_ in groups:
        keys[first] = shown[keys[first]] or keys[first]
    dropped = [own for own in matched.subjects if own.numbers and shown[own.key] is None]
    model = replace(model, keys=tuple(keys), guards=drop_guards(dropped, counts, matching.words))
    return model, Keyed(matched, groups, keys)
