"""How likely a word is in one language: by its frequency if it is known, and by its letters if not."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import cache, cached_property
from itertools import islice

from mtm.text.frequencies import read_frequencies
from mtm.text.normal import without_accents

LOWEST_FREQUENCY = 3e-7
UNKNOWN_SHARE = 0.03  # of the running words of posts
UNACCENTED_SHARE = 0.3  # of the times that an accented word is typed
_SPELLING_SAMPLE = 8000
_TRIGRAM_SMOOTHING = 4.0
_LONGEST_PART = 16


class WordModel:
    """Words are in the form of `normal.fold`."""

    def __init__(self, frequencies: dict[str, float]) -> None:
        """Takes over `frequencies`, which lists the commonest words first."""
        self._sample = list(islice(frequencies, _SPELLING_SAMPLE))
        self.frequencies = frequencies
        for word, frequency in list(islice(frequencies.items(), 4 * _SPELLING_SAMPLE)):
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
        best = [0.0]
        for end in range(1, len(joined) + 1):
            score = best[-1] + math.log(LOWEST_FREQUENCY)
            for start in range(max(0, end - _LONGEST_PART), end):
                if frequency := self.frequencies.get(joined[start:end]):
                    score = max(score, best[start] + math.log(frequency))
            best.append(score)
        return max(best[-1], self.log_probability(joined))

    def _spelling_log_probability(self, word: str) -> float:
        """A letter trigram model, backed off to bigrams and single letters."""
        counts, padded = self._letter_counts, f"  {word} "
        letters = counts[""] + 1000
        total = 0.0
        for end in range(3, len(padded) + 1):
            trigram = padded[end - 3 : end]
            probability = (counts.get(trigram[2], 0) + 1) / letters
            for gram in (trigram[1:], trigram):
                probability = (counts.get(gram, 0) + _TRIGRAM_SMOOTHING * probability) / (
                    counts.get(gram[:-1] + "*", 0) + _TRIGRAM_SMOOTHING
                )
            total += math.log(probability)
        return total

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
