"""Finding mixed posts, and the language of each of their words."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from mtm.text.language import hmm
from mtm.text.language.evidence import Evidence, WordEvidence
from mtm.text.language.serbo_croatian import stand_ins
from mtm.text.profile import LanguageProfile
from mtm.text.words.scans import Scan, Scans

# A post is mixed when some span of it has this much evidence, in nats, for another language.
NEEDED_EVIDENCE = 4.0
ENGLISH_DISCOUNT = 1.8  # writers borrow from English most, and the other lists count the loans as their own
SHORT_POST = 18
EVIDENCE_PER_LOG_LENGTH = 8.0  # a longer post has more chances of a stray match
ROMANISED_FREQUENCY = 2e-5  # of any word of a language typed in letters that are not its own


class Tagger:
    """Unless `weighed` by frequency and context, only scripts count towards a word's language."""

    def __init__(self, profile: LanguageProfile) -> None:
        self._evidence = WordEvidence(profile)
        self._alike = stand_ins("Latn", profile.rules).keys()

    def own_first(self, lang: str) -> list[str]:
        return [lang, *(other for other in self._evidence.languages if other != lang)]

    def tag_many(self, scans: Scans, langs: Sequence[str], weighed: bool) -> tuple[np.ndarray, np.ndarray]:
        """Which posts in `langs[0]` are mixed, and for each word of those the probability of each of `langs`."""
        evidence = self._evidence.of(scans.forms, langs)
        present = _present_languages(scans, evidence, langs, self._alike)
        mixed = present.sum(axis=1) > 1
        chosen = scans.take(np.flatnonzero(mixed))
        likelihoods = _likelihoods(chosen, evidence, present[mixed], weighed)
        return mixed, _posteriors(chosen, likelihoods, present[mixed].sum(axis=1), weighed)

    def other_languages(self, scan: Scan, lang: str) -> list[str]:
        """The languages besides `lang` that some span of a post is clearly in."""
        scans, langs = Scans.of_each([scan]), self.own_first(lang)
        [present] = _present_languages(scans, self._evidence.of(scans.forms, langs), langs, self._alike)
        return [langs[index] for index in np.flatnonzero(present)[1:]]

    def probabilities(
        self, scan: Scan, langs: Sequence[str], fixed: Sequence[str | None], weighed: bool
    ) -> list[list[float]]:
        """For each word, the probability of each of `langs`, the first of which is the post's own.

        `fixed` names the language of the words for which it is given.
        """
        scans = Scans.of_each([scan])
        likelihoods = _likelihoods(
            scans, self._evidence.of(scans.forms, langs), np.ones((1, len(langs)), bool), weighed
        )
        for position, tag in enumerate(fixed):
            if tag is not None:
                likelihoods[position] = [lang == tag for lang in langs]
        return _posteriors(scans, likelihoods, np.array([len(langs)], np.int64), weighed).tolist()


def _present_languages(scans: Scans, evidence: Evidence, langs: Sequence[str], alike: Collection[str]) -> np.ndarray:
    """Posts by languages: the posts' own, and those that some span is clearly in.

    The languages that are `alike` share a frequency list, so only a script can tell them apart.
    """
    offsets, form_ids = scans.offsets, scans.form_ids
    weights = np.empty(len(form_ids))
    hmm.weigh_words(
        offsets, _after_break(scans), evidence.capital.take(form_ids), evidence.short.take(form_ids), weights
    )
    needed = NEEDED_EVIDENCE + EVIDENCE_PER_LOG_LENGTH * np.log(np.maximum(1, np.diff(offsets) / SHORT_POST))
    present = np.ones((len(needed), len(langs)), bool)
    for other in range(1, len(langs)):
        best, gains = np.zeros(len(needed)), evidence.gains(other)
        if langs[0] in alike and langs[other] in alike:
            gains[evidence.in_script[:, 0]] = 0
        hmm.best_spans(offsets, form_ids, weights, gains, np.full(len(scans.forms), -1, np.int32), best)
        present[:, other] = best >= needed - ENGLISH_DISCOUNT * (langs[other] == "en")
    return present


def _likelihoods(scans: Scans, evidence: Evidence, present: np.ndarray, weighed: bool) -> np.ndarray:
    """Words by languages."""
    sizes = np.diff(scans.offsets)
    allowed = evidence.in_script.take(scans.form_ids, axis=0) & np.repeat(present, sizes, axis=0)
    scores = np.where(allowed, evidence.log_probabilities.take(scans.form_ids, axis=0), -math.inf)
    romanised = scans.sums(evidence.in_script[:, 0] & evidence.informative) == 0
    scores[np.repeat(romanised, sizes), 0] = math.log(
        ROMANISED_FREQUENCY
    )  # no list knows the language in these letters
    hmm.to_likelihoods(scores, weighed)
    return scores


def _posteriors(scans: Scans, likelihoods: np.ndarray, language_counts: np.ndarray, weighed: bool) -> np.ndarray:
    if weighed:
        forward, backward = np.empty_like(likelihoods), np.empty_like(likelihoods)
        hmm.forward_backward(scans.offsets, language_counts, _after_break(scans), likelihoods, forward, backward)
        likelihoods = forward * likelihoods * backward
    return likelihoods / likelihoods.sum(axis=1, keepdims=True)


def _after_break(scans: Scans) -> np.ndarray:
    """Whether more than a space separates a word from the one before. It means nothing for a post's first word."""
    after_break = np.zeros(len(scans.starts), bool)
    after_break[1:] = scans.starts[1:] - scans.ends[:-1] > 1
    return after_break
