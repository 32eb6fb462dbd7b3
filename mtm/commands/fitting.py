"""From a corpus to a model: the steps that `train`, `tune` and `evaluate --stability` share."""

from typing import NamedTuple

import numpy as np

from mtm.commands.corpus import Corpus
from mtm.commands.job import Job
from mtm.config import Config
from mtm.engine.base import Engine
from mtm.errors import UserError
from mtm.history.inheritance import PreviousTopics, count_after
from mtm.history.register import TOPIC
from mtm.models.chain import Chain
from mtm.models.choice import choose_model
from mtm.models.estimate import count_unseen_words, estimate_model
from mtm.models.fitted import Model
from mtm.models.memory import Memory, check_memory
from mtm.models.priors.pseudo_counts import Words
from mtm.models.priors.seed_words import Steering, find_seed_words
from mtm.models.protocol import DocumentModel
from mtm.models.schedule import FitSettings
from mtm.models.topic_count import find_subjects, trial_topics
from mtm.pairing.links import Links, find_links
from mtm.pairing.shard_groups import ShardGroups

_LINKED_IN_GROUPS = ("adaptive", "joint")  # the papers define their models' links over the whole corpus


class Fitting(NamedTuple):
    """A corpus with its model of documents."""

    engine: Engine
    corpus: Corpus
    config: Config

    @property
    def document_model(self) -> DocumentModel:
        return choose_model(self.corpus.shards, self.config.sampler)

    def check_room(self, topics: int) -> dict[str, int]:
        """Refuses a job that cannot fit. Returns the estimates in MB."""
        (posts, _, vocabulary, lexicon, shards), config, model = self.corpus, self.config, self.document_model
        words = len(vocabulary) + len(lexicon.translations.table.columns) * (config.translations.prior == "tree")
        words += count_unseen_words(vocabulary, lexicon.entries) if config.translations.unseen else 0
        links = model.mixtures.size * min(config.links.max_per_document, model.mixtures.size) * config.links.soft
        has_posts = model.mixtures.size < shards.size
        needed = Memory.needed(words, topics, shards.tokens // shards.count, links // shards.count, has_posts)
        needed = needed.with_counts(words * topics, shards.tokens)
        needed = needed.with_meanings(len(lexicon.meanings.vectors), shards.size)
        settings = FitSettings.of(config, topics)
        warm_start = model.warm_start_bytes(len(vocabulary), settings)
        sampled = min(shards.tokens, model.pace.sample_tokens(settings))
        needed = needed.with_warm_start(warm_start, sampled, shards.size * sampled // shards.tokens)
        return check_memory(self.engine, needed, max(shards.count, posts.parts), config.sampler.check_memory)

    def count_subjects(self, previous: PreviousTopics | None) -> int:
        """For `--topics auto`."""
        corpus, settings = self.corpus, FitSettings.of(self.config, trial_topics(self.corpus.shards))
        words = Words.of(corpus.vocabulary, corpus.lexicon.translations.merged, settings.sampler)
        subjects = find_subjects(self.engine, self.document_model, words, corpus.lexicon.meanings, settings)
        if previous:
            return count_after(previous.merged(words.merged), subjects, settings.continuity)
        return subjects.shape[1]

    def find_links(self) -> Links:
        groups = ShardGroups.of(self.corpus.shards.count, self.config.model not in _LINKED_IN_GROUPS)
        unlinked = Links(self.document_model.mixtures, groups, self.config.links)
        return find_links(self.engine, unlinked, self.corpus.vocabulary, self.corpus.lexicon.translations.table)

    def start(
        self, links: Links, settings: FitSettings, steering: Steering | None, previous: PreviousTopics | None = None
    ) -> Chain:
        sources, model = [source for source in (previous, steering) if source], self.document_model
        translations = self.corpus.lexicon.translations
        if steering and model.traits.joins_seeds:
            translations = translations._replace(merged=steering.merged_into_seeds(translations))
        words = self.corpus.vocabulary, translations, self.corpus.lexicon.meanings
        return Chain.start(self.engine, model, links, *words, settings, sources)

    def model_of(self, chain: Chain) -> Model:
        (_, analyzer, vocabulary, lexicon, _), config = self.corpus, self.config
        fit = chain.fit(vocabulary, lexicon.meanings)
        estimate = self.document_model.estimate(chain.state, fit)
        seeds = [word for seed in config.seeds for word in find_seed_words(seed, vocabulary, analyzer)[0]]
        diffuse = estimate.diffuse_words[~np.isin(estimate.diffuse_words, seeds) & config.text.stop_words]
        estimate = estimate._replace(diffuse_words=diffuse)
        return estimate_model(fit, estimate, lexicon.entries, analyzer, chain.state.schedule.settings)

    def fit(self, links: Links, topics: int, seed: int, steering: Steering | None) -> Model:
        """In one go, with no checkpoints."""
        chain = self.start(links, FitSettings.of(self.config, topics)._replace(seed=seed), steering)
        for _ in chain.run():
            chain.drop_other_rounds()
        return self.model_of(chain)


def steer(corpus: Corpus, job: Job) -> Steering | None:
    config, vocabulary, translations = job.config, corpus.vocabulary, corpus.lexicon.translations.table
    if not config.seeds:
        return None
    earlier: dict[str, int] = {}
    if job.previous:
        earlier = {
            own.label: own.numbers[0] for own in job.previous.register.of_kind(TOPIC) if own.label and own.numbers
        }
        earlier |= job.previous.fitted_seeded_topics
    words, may_be_empty = [], choose_model(corpus.shards, config.sampler).traits.places_anchors
    for seed in config.seeds:
        own, missing = find_seed_words(seed, vocabulary, corpus.analyzer)
        why = f"since each is a stop word, or in too few posts: {', '.join(missing)}"
        # A subject of the previous run may just have a quiet night.
        if not (len(own) or may_be_empty or seed.name in earlier):
            raise UserError(f"no seed word of {seed.name} is modelled, {why}; choose commoner words")
        if missing:
            job.progress.warn(f"some seed words of {seed.name} are not used, {why}")
        reached = {*vocabulary.language[own], *vocabulary.language[translations.take(own).columns]}
        if len(own) and (missed := [lang for number, lang in enumerate(vocabulary.languages) if number not in reached]):
            job.progress.warn(f"no seed word of {seed.name} has a translation in {', '.join(missed)}: add some")
        words.append(own)
    predecessors = [earlier.get(seed.name, -1) for seed in config.seeds] if job.previous else None
    return steering_of(words, corpus, predecessors)


def steering_of(words: list[np.ndarray], corpus: Corpus, predecessors: list[int] | None = None) -> Steering:
    vocabulary, translations = corpus.vocabulary, corpus.lexicon.translations
    steering = Steering.of(words, vocabulary.counts, translations.table, predecessors)
    return steering.with_terms(words, vocabulary, translations, corpus.lexicon.meanings)
