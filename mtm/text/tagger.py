"""Finding mixed posts, and the language of each of their words."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from mtm.text.evidence import Evidence, WordEvidence
from mtm.text.profile import LanguageProfile
from mtm.text.scans import Scan, Scans

# A post is mixed when some stretch of it has this much evidence, in nats, for another language.
NEEDED_EVIDENCE = 4.0
ENGLISH_DISCOUNT = 1.8  # writers borrow from English most, and the other lists count the loans as their own
SHORT_POST = 18
EVIDENCE_PER_LOG_LENGTH = 8.0  # a longer post has more chances of a stray match
NAME_WEIGHT = 0.6
LONG_NAME_WEIGHT = 0.3  # of each word in a run of capitalised words
_STEPS_PER_NAT = 64

SWITCH = 0.25  # the chance that the next word of a mixed post is in another language
SWITCH_AT_BREAK = 0.4  # and after punctuation, a link or an emoji
ROMANISED_FREQUENCY = 2e-5  # of any word of a language typed in letters that are not its own


class Tagger:
    def __init__(self, profile: LanguageProfile) -> None:
        self._evidence = WordEvidence(profile)
        self._languages = self._evidence.languages

    def suspects(self, scans: Scans, lang: str) -> list[int]:
        """The posts that `other_languages` might find mixed. It rules out most, and quickly."""
        gains = self._evidence.gains[lang]
        by_form = np.array(list(map(gains.__getitem__, scans.forms))).reshape(-1, len(self._languages))
        most = scans.sums(np.ceil(by_form.clip(min=0) * _STEPS_PER_NAT).astype(np.int32)) / _STEPS_PER_NAT
        needed = _needed_evidence(np.diff(scans.offsets))[:, None] - ENGLISH_DISCOUNT * np.equal(self._languages, "en")
        return np.flatnonzero((most + 1 / _STEPS_PER_NAT >= needed).any(axis=1)).tolist()

    def other_languages(self, scan: Scan, lang: str) -> list[str]:
        """The languages besides `lang` that some stretch of a post with words is plainly in."""
        needed = float(_needed_evidence(len(scan.forms)))
        weights = _weights(scan)
        gains = list(map(self._evidence.gains[lang].__getitem__, weights))
        return [
            other
            for other, its_gains in zip(self._languages, zip(*gains, strict=True), strict=True)
            if other != lang
            and _best_stretch(its_gains, weights.values()) >= needed - ENGLISH_DISCOUNT * (other == "en")
        ]

    def probabilities(
        self, scan: Scan, langs: Sequence[str], fixed: Sequence[str | None] | None, weighed: bool
    ) -> list[list[float]]:
        """For each word, the probability of each of `langs`, the first of which is the post's own.

        `fixed` names the language of the words for which it is given. Unless `weighed`, only scripts count.
        """
        indexes = [self._languages.index(lang) for lang in langs]
        evidence = list(map(self._evidence.of.__getitem__, scan.forms))
        romanised = not any(word.in_script[indexes[0]] and word.telling for word in evidence)
        likelihoods = [_likelihoods(word, indexes, romanised, weighed) for word in evidence]
        for position, tag in enumerate(fixed or ()):
            if tag is not None:
                likelihoods[position] = [float(lang == tag) for lang in langs]
        if not weighed:
            return [_normalised(row) for row in likelihoods]
        gaps = zip(scan.ends, scan.starts[1:], strict=False)
        return _forward_backward(likelihoods, [SWITCH_AT_BREAK if start - end > 1 else SWITCH for end, start in gaps])


def _needed_evidence(words: int | np.ndarray) -> np.ndarray:
    return NEEDED_EVIDENCE + EVIDENCE_PER_LOG_LENGTH * np.log(np.maximum(1, words / SHORT_POST))


def _weights(scan: Scan) -> dict[str, float]:
    """How far each distinct form, in order, shows a change of language. A name does so less than other words."""
    weights: dict[str, float] = {}
    capitals = [form.istitle() for form in scan.forms] + [False]
    for index, form in enumerate(scan.forms):
        if capitals[index]:
            opens_sentence = index == 0 or scan.starts[index] - scan.ends[index - 1] > 1
            if capitals[index + 1] or (capitals[index - 1] and not opens_sentence):
                weights.setdefault(form, LONG_NAME_WEIGHT)
            else:
                weights.setdefault(form, 1.0 if opens_sentence else NAME_WEIGHT)
        else:
            inside_name = len(form) <= 3 and capitals[index - 1] and capitals[index + 1]  # Rio de Janeiro
            weights.setdefault(form, 0.0 if inside_name else 1.0)
    return weights


def _best_stretch(gains: Sequence[float], weights: Iterable[float]) -> float:
    """The greatest weighted sum of adjacent gains."""
    best = running = 0.0
    for gain, weight in zip(gains, weights, strict=True):
        running += gain * weight
        if running < 0:
            running = 0.0
        elif running > best:
            best = running
    return best


def _likelihoods(word: Evidence, indexes: Sequence[int], romanised: bool, weighed: bool) -> list[float]:
    scores = [word.log_probabilities[index] if word.in_script[index] else -math.inf for index in indexes]
    if romanised:  # no list knows the post's language in these letters
        scores[0] = math.log(ROMANISED_FREQUENCY)
    best = max(scores)
    if best == -math.inf:
        return [1.0] + [0.0] * (len(scores) - 1)
    return [math.exp(score - best) if weighed else float(score > -math.inf) for score in scores]


def _forward_backward(likelihoods: list[list[float]], switches: list[float]) -> list[list[float]]:
    """Posteriors of a chain that leaves its language between words i and i + 1 with probability `switches[i]`."""
    from_left = _messages(likelihoods, switches)
    from_right = _messages(likelihoods[::-1], switches[::-1])[::-1]
    return [
        _normalised([left * own * right for left, own, right in zip(*rows, strict=True)])
        for rows in zip(from_left, likelihoods, from_right, strict=True)
    ]


def _messages(likelihoods: list[list[float]], switches: list[float]) -> list[list[float]]:
    """The distribution of each word's language given the words before it."""
    count = len(likelihoods[0])
    message = [1.0 / count] * count
    messages = [message]
    for row, switch in zip(likelihoods, switches, strict=False):
        joint = [prior * likelihood for prior, likelihood in zip(message, row, strict=True)]
        arrive = switch / (count - 1)
        stay = (1 - switch - arrive) / sum(joint)
        message = [arrive + stay * share for share in joint]
        messages.append(message)
    return messages


def _normalised(row: list[float]) -> list[float]:
    total = sum(row)
    return [value / total for value in row]
