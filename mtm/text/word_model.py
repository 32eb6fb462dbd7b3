"""How likely a word is in one language: by its frequency if it is known, and by its letters if not."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import cache, cached_property
from itertools import islice

from mtm.text.frequencies import read_frequencies
from mtm.text.memo import Memo
from mtm.text.normal import without_accents

LOWEST_FREQUENCY = 3e-7
UNKNOWN_SHARE = 0.03  # of the running words of posts
UNACCENTED_SHARE = 0.3  # of the times that an accented word is typed
_SPELLING_SAMPLE = 8000
_TRIGRAM_SMOOTHING = 4.0
_COMMON_WORDS = 30_000


class WordModel:
    """Words are in the form of `normal.fold`."""

    def __init__(self, frequencies: dict[str, float]) -> None:
        """Takes over `frequencies`, which lists the commonest words first."""
        self._sample = list(islice(frequencies, _SPELLING_SAMPLE))
        self.frequencies = frequencies
        self._trigrams = Memo(self._trigram_log_probability)
        for word, frequency in list(islice(frequencies.items(), _COMMON_WORDS)):
            if "a" <= word < "\u0250" and not word.isascii():
                bare = without_accents(word)
                frequencies[bare] = max(frequencies.get(bare, 0), frequency * UNACCENTED_SHARE)

    @classmethod
    def learned(cls, counts: Mapping[str, int]) -> "WordModel":
        total = sum(counts.values()) + 100  # a handful of posts must not make their words look certain
        ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
        return cls({word: (count - 0.7) / total for word, count in ranked if word and count > 0})

    def log_probability(self, word: str) -> float:
        if frequency := self.frequencies.get(word):
            return math.log(frequency)
        return min(math.log(UNKNOWN_SHARE) + self._spelling_log_probability(word), math.log(LOWEST_FREQUENCY))

    def joined_log_probability(self, joined: str) -> float:
        """The same for words written without spaces, as in a hashtag, under their likeliest split."""
        unknown_letter = math.log(LOWEST_FREQUENCY)
        best = [unknown_letter * end for end in range(len(joined) + 1)]
        parts = self._parts
        for start in range(len(joined)):
            best[start + 1] = max(best[start + 1], best[start] + unknown_letter)
            for end in range(start + 1, len(joined) + 1):
                score = parts.get(joined[start:end])
                if score is None:
                    break
                if best[start] + score > best[end]:
                    best[end] = best[start] + score
        return max(best[-1], self.log_probability(joined))

    def _spelling_log_probability(self, word: str) -> float:
        padded = f"  {word} "
        return sum([self._trigrams[padded[start : start + 3]] for start in range(len(word) + 1)])

    def _trigram_log_probability(self, trigram: str) -> float:
        """Of a letter after two others, backed off to one other and to none."""
        counts = self._letter_counts
        probability = (counts.get(trigram[2], 0) + 1) / (counts[""] + 1000)
        for gram in (trigram[1:], trigram):
            context = counts.get(gram[:-1] + "*", 0)
            probability = (counts.get(gram, 0) + _TRIGRAM_SMOOTHING * probability) / (context + _TRIGRAM_SMOOTHING)
        return math.log(probability)

    @cached_property
    def _parts(self) -> dict[str, float]:
        """The log-probabilities of the common words, and minus infinity for what only begins one."""
        words = list(islice(self.frequencies, _COMMON_WORDS))
        parts = dict.fromkeys((word[:end] for word in words for end in range(1, len(word))), -math.inf)
        return parts | {word: math.log(self.frequencies[word]) for word in words}

    @cached_property
    def _letter_counts(self) -> dict[str, int]:
        """Counts of n-grams of up to three letters, and of their contexts, marked by `*`."""
        padded = (f"  {word} " for word in self._sample)
        trigrams = Counter(word[start : start + 3] for word in padded for start in range(len(word) - 2))
        counts = Counter({"": 0})
        for trigram, count in trigrams.items():
            for gram in (trigram, trigram[1:], trigram[2], "", trigram[:2] + "*", trigram[1] + "*"):
                counts[gram] += count
        return dict(counts)


@cache
def listed_model(lang: str) -> WordModel:
    return WordModel(read_frequencies(lang, LOWEST_FREQUENCY))
