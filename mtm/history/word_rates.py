"""How common each word was on the past nights. Unlike a topic, a word is counted alike every night."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import pdtrc

from mtm.corpus.vocabulary import Vocabulary
from mtm.history.profiles import Listed, NightWords, Profile

# A row with no stem has all the tokens of its language.
WORD_RATES = pa.schema([("lang", pa.string()), ("stem", pa.string()), ("tokens", pa.float32())])
_DECAY = 0.8  # a night's weight beside the next one's
_FEWEST_TOKENS, _MOST_WORDS = 0.3, 100_000
_UNSEEN = 1  # tokens that a word is taken to have had besides, since a rare one is in no night's vocabulary
_SURGE, _CHANCE = 4, 1e-4
_KNOWN_LANGUAGE = 0.1  # the past's tokens of a language, as a share of tonight's, for its rates to be known
FEWEST_POSTS, WORD_RATIO, _DEVIATIONS = 10, 1.5, 4.5


def exceeds(more: float, less: float, ratio: float) -> bool:
    """By this ratio, and by more than chance."""
    return bool(more >= ratio * less and more - less >= _DEVIATIONS * np.sqrt(more + less) and more >= FEWEST_POSTS)


def with_night(rates: pa.Table, vocabulary: Vocabulary) -> pa.Table:
    tokens = NightWords(vocabulary).tokens
    totals = pa.table([list(tokens), [None] * len(tokens), list(tokens.values())], schema=WORD_RATES)
    words = vocabulary.table.select(["lang", "stem", "count"]).rename_columns(WORD_RATES.names)
    older = rates.set_column(2, "tokens", pc.multiply(rates["tokens"], pa.scalar(_DECAY, pa.float32())))
    both = pa.concat_tables([older, totals, words.cast(WORD_RATES, safe=False)])
    sums = both.group_by(["lang", "stem"], use_threads=False).aggregate([("tokens", "sum")])
    sums = sums.select(["lang", "stem", "tokens_sum"]).rename_columns(WORD_RATES.names).cast(WORD_RATES)
    kept = sums.filter(pc.field("tokens") >= _FEWEST_TOKENS)
    return kept.sort_by([("tokens", "descending"), ("lang", "ascending"), ("stem", "ascending")])[:_MOST_WORDS]


@dataclass(frozen=True)
class Yardstick:
    """Tonight's words beside their past."""

    rates: pa.Table
    tonight: NightWords
    dropped: Sequence[Profile]  # their words are no part of a night's size, or a bot would make all others move

    @cached_property
    def _past(self) -> dict[tuple[str, str | None], float]:
        langs, stems, tokens = self.rates.to_pydict().values()
        return dict(zip(zip(langs, stems, strict=True), tokens, strict=True))

    def _growth(self, lang: str) -> float:
        """0 for a language that the past says too little of."""
        now, past = self.tonight.tokens_in(lang), self._past.get((lang, None), 0)
        stems = list(
            {stem for own in self.dropped for spoken, stem in zip(own.langs, own.stems, strict=True) if spoken == lang}
        )
        words = self.tonight.vocabulary.find(lang, pa.array(stems, pa.string()))
        now -= self.tonight.vocabulary.counts[words[words >= 0]].sum()
        past -= sum(self._past.get((lang, stem), 0) for stem in stems)
        return now / past if past > _KNOWN_LANGUAGE * now or past > _MOST_WORDS else 0

    def _compared(self, profiles: Sequence[Profile]) -> tuple[Listed, np.ndarray, np.ndarray, np.ndarray]:
        """The listed words' uses tonight, their past tokens, and what one of those would be tonight."""
        listed = self.tonight.listed(profiles)
        growth = {lang: self._growth(lang) for lang in set(listed.langs)}
        past = [self._past.get(word, 0) for own in profiles for word in zip(own.langs, own.stems, strict=True)]
        return listed, self.tonight.uses(listed), np.array(past), np.array([growth[lang] for lang in listed.langs])

    def surging(self, profiles: Sequence[Profile]) -> tuple[Listed, np.ndarray]:
        """Which listed words are several times as common as they were, and by more than chance."""
        listed, uses, past, growth = self._compared(profiles)
        expected = (past + _UNSEEN) * growth
        return listed, (growth > 0) & (uses >= _SURGE * expected) & (pdtrc((uses - 1).clip(0), expected) < _CHANCE)

    def novelty(self, profiles: Sequence[Profile], lang: str | None = None) -> np.ndarray:
        """The share of each one's words that are surging, of all or of those in one language."""
        listed, surging = self.surging(profiles)
        return listed.mean(surging, listed.counts**2 * (lang is None or listed.langs == lang), len(profiles))

    def uses(self, profiles: Sequence[Profile], lang: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Of each one's words: tonight, and as the past would have them. A word counts as far as it is its own."""
        listed, uses, past, growth = self._compared(profiles)
        weights = listed.telling / listed.counts * (growth > 0) * (lang is None or listed.langs == lang)
        now, usual = (np.bincount(listed.owner, weights * own, len(profiles)) for own in (uses, past * growth))
        return now, usual
