"""The language of a whole post: by its script, then by its common words, and in doubt by its letters too."""

import re
from collections.abc import Collection, Sequence
from functools import cache, cached_property, partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from mtm.config.language_tags import UNKNOWN_LANGUAGE
from mtm.config.text import TextSettings
from mtm.engine.strings import as_list
from mtm.text.language.post_scores import STEPS_PER_NAT, CommonWords, common_words_in, letter_scores
from mtm.text.language.serbo_croatian import STANDARDS, stand_ins, standard_of
from mtm.text.rules import Rules
from mtm.text.words.memo import ArrayMemo, Memo
from mtm.text.words.normal import fold
from mtm.text.words.plain import plain_words
from mtm.text.words.romanisation import typed_in
from mtm.text.words.scanner import Scanner, camel_case_parts
from mtm.text.words.scans import lengths, running_sum
from mtm.text.words.scripts import MAIN_LANGUAGE, script_of, scripts_of
from mtm.text.words.stop_words import NO_LANGUAGE_WORDS, is_laughter
from mtm.text.words.word_lists import read_list

SHARED_SCRIPTS = ("Latn", "Cyrl", "Arab", "Deva")
MOST_CHARACTERS = 2000
# Margins are in nats. Coverage is the share of a post's words that are common in a language.
SURE_MARGIN = 3.0
SURE_COVERAGE = 0.75
FULL_COVERAGE = 0.85
CLEAR_MARGIN = 5.0
CLEAR_LETTER_MARGIN = 12.0
CLEAR_WORDS = 4
LETTER_WEIGHT = 0.5
MAIN_LANGUAGE_LOG_PRIOR = 1.5
UNLISTED_PENALTY = 6.0
UNLISTED_COVERAGE = 0.7
# Of a post in its language, `PostEvidence.fit` is over 1 as a rule, and of Arabizi or Greeklish under 0.4.
LEAST_FIT = 0.43
LEAST_FIT_IN_RUN, LEAST_ROMANISED_FIT_IN_RUN = 0.2, 0.3
LETTER_FIT = 0.08
ARABIZI_WORD_FIT = -0.25
_LEAST_BATCH = 16
_DIGIT_AS_LETTER = re.compile(r"[a-z]*[23579][a-z]{2}|[a-z]+[379][a-z]")  # as in Arabizi
# Function words, the prefixes of relative verbs, and letters that the other seldom writes.
_TIGRINYA = re.compile("^(?:ካብ|ናብ|ናይ|እቲ|እዚ|ምስ|[እኢ][ዩያ]|ኮይኑ)$|^(?:ኣ|ዝ..|ብዘ|ከምዝ)|[ቐ-ቝኺኻኽኾዀ-ዅሓሕ]")
_AMHARIC = re.compile("^(?:ነው|ነዉ|እና|ላይ|ውስጥ|ጋር|ወደ)$|^(?:አ|የ..|እንደ)|[ቸች]")
_STRETCH = re.compile(r"(.)\1{2,}")
# Latin letters turn up in every language's posts, so a word in another script outweighs one in them.
_LATIN_WEIGHT = 0.5
_LETTERS_PER_WORD = {"Hani": 1.6, "Kana": 2, "Thai": 4, "Laoo": 4, "Khmr": 4, "Mymr": 4}


class _Word(NamedTuple):
    folded: str
    written: str
    script: str
    weight: float


class PostEvidence:
    """What the words in a post's main script say about its language."""

    def __init__(self, words: list[_Word], script: str, rules: Rules) -> None:
        self.script = script
        self._words = words
        self._rules = rules
        self._languages = common_words_in(script, rules).languages if script in SHARED_SCRIPTS else ()
        self._stand_ins = stand_ins(script, rules)

    def best(self, among: Collection[str] = ()) -> str:
        """The likeliest of the languages that use this script, or of all languages if none is named."""
        if self.script == "Ethi" and self._rules.tigrinya and (not among or {"am", "ti"} <= set(among)):
            tigrinya, amharic = (
                sum(bool(own.search(word.folded)) for word in self._words) for own in (_TIGRINYA, _AMHARIC)
            )
            return "ti" if tigrinya > amharic else "am"
        best = self._best({self._stand_ins.get(lang, lang) for lang in among})
        if best not in self._stand_ins:
            return best
        standards = [lang for lang in STANDARDS if lang in among]
        if self.script == "Latn":
            return standard_of((word.folded for word in self._words), standards)
        return standards[0] if standards else best

    def _best(self, among: Collection[str]) -> str:
        if len(among) == 1:
            return next(iter(among))
        if not self._languages:
            main = MAIN_LANGUAGE[self.script]
            return main if not among or main in among else min(among)
        totals = self._totals
        if among and all(lang in totals for lang in among):
            ranked = sorted(sorted(among), key=totals.__getitem__, reverse=True)
            if totals[ranked[0]] - totals[ranked[1]] >= SURE_MARGIN:
                return ranked[0]
        else:
            ranked = sorted(totals, key=totals.__getitem__, reverse=True)
            is_clear = len(ranked) == 1 or totals[ranked[0]] - totals[ranked[1]] >= SURE_MARGIN
            if is_clear and not among and self._coverage(ranked[:1]) >= SURE_COVERAGE:
                return ranked[0]
        return max(sorted(among) or [*islice(self._letters, 5), *ranked[:5]], key=self._combined)

    def fit(self, lang: str) -> float:
        """How much a post in Latin letters is like the language at all, or infinity if there is no cause for doubt.

        It is the share of the letters that are in its common words or English ones, plus the lead of their score over
        the tenth language's. Signs of Arabizi lower it.
        """
        lang, words = self._stand_ins.get(lang, lang), [word.folded for word in self._words]
        if self.script != "Latn" or not self._rules.unknown_language:
            return np.inf
        is_romanised, signs = lang in self._table.romanised, min(sum(map(_is_arabizi, words)), 2)
        if not is_romanised and lang in self._languages and self._coverage([lang]) >= SURE_COVERAGE:
            return np.inf
        letters, columns = lengths(words), [column for column, own in enumerate(self._languages) if own in (lang, "en")]
        fit = letters[self._scores[:, columns].any(axis=1)].sum() / letters.sum() + ARABIZI_WORD_FIT * signs
        if is_romanised:  # the letters' model does not know it, and nearly any short string spells one of its words
            return fit
        if fit >= LEAST_FIT or (len(words) < CLEAR_WORDS and not signs) or lang not in self._letters:
            return np.inf
        return fit + LETTER_FIT * (self._letters[lang] - list(self._letters.values())[9]) / letters.sum() ** 0.5

    def is_clearly(self, lang: str, alternatives: Collection[str]) -> bool:
        """Whether the post is in `lang` beyond doubt, and neither in one of the alternatives nor in a mix of them."""
        lang, *alternatives = (self._stand_ins.get(own, own) for own in (lang, *alternatives))
        if lang in alternatives:
            return False
        if not self._languages:  # Japanese seldom runs for long without kana
            return list(alternatives) == ["ja"] and sum(word.weight for word in self._words) > CLEAR_WORDS
        listed = [other for other in alternatives if other in self._totals]
        if lang in self._totals:
            mix = self._scores[:, [self._languages.index(other) for other in listed]].max(axis=1, initial=0).sum()
            if self._totals[lang] - mix < CLEAR_MARGIN:
                return False
            if len(listed) == len(alternatives):
                return True
            if len(self._words) >= CLEAR_WORDS and self._coverage([lang]) >= FULL_COVERAGE:
                return all(other not in self._letters or self._letters_favour(lang, other) for other in alternatives)
        elif listed and self._coverage(listed) >= FULL_COVERAGE:
            return False
        return len(self._words) >= CLEAR_WORDS and all(self._letters_favour(lang, other) for other in alternatives)

    def _letters_favour(self, lang: str, other: str) -> bool:
        if other in self._table.romanised:
            return True
        return self._letters.get(lang, -np.inf) - self._letters.get(other, np.inf) >= CLEAR_LETTER_MARGIN

    def runner_up(self, lang: str) -> str | None:
        """The listed language that best explains the words that `lang` does not, if it clearly does."""
        if lang not in self._languages:
            return None
        gains = (self._scores - self._scores[:, [self._languages.index(lang)]] - SURE_MARGIN).clip(min=0).sum(axis=0)
        return self._languages[gains.argmax()] if gains.max() >= CLEAR_MARGIN else None

    def _combined(self, lang: str) -> float:
        """Words and letters together. A language with no list is credited with the best word score, less a penalty."""
        letters = self._letters.get(lang)
        if lang in self._table.romanised:
            # The letters' model does not know it. The runner-up's score is far behind only if another language fits.
            letters = list(self._letters.values())[1]
        if letters is None:  # nothing knows the language, so it gets the posts that fit no other
            return np.inf if self._best_coverage < UNLISTED_COVERAGE else -np.inf
        words = self._totals.get(lang)
        return LETTER_WEIGHT * letters + (self._unlisted_total if words is None else words)

    def _coverage(self, langs: Collection[str]) -> float:
        """The share of the words that are common in one of the languages."""
        if len(langs) == 1:
            return np.count_nonzero(self._scores[:, self._languages.index(min(langs))]) / len(self._words)
        return float(self._scores[:, [self._languages.index(lang) for lang in langs]].any(axis=1).mean())

    @property
    def _table(self) -> CommonWords:
        return common_words_in(self.script, self._rules)

    @cached_property
    def _best_coverage(self) -> float:
        return self._coverage([max(self._totals, key=self._totals.__getitem__)])

    @cached_property
    def _unlisted_total(self) -> float:
        return max(self._totals.values()) - UNLISTED_PENALTY

    @cached_property
    def _scores(self) -> np.ndarray:
        return self._table.steps([word.folded for word in self._words]) / STEPS_PER_NAT

    @cached_property
    def _totals(self) -> dict[str, float]:
        totals = dict(zip(self._languages, self._scores.sum(axis=0).tolist(), strict=True))
        totals[MAIN_LANGUAGE[self.script]] += MAIN_LANGUAGE_LOG_PRIOR
        return totals

    @cached_property
    def _letters(self) -> dict[str, float]:
        return letter_scores([word.written for word in self._words], self.script, self._rules)


class Identifier:
    """Uses no learned counts, so that `train`, which learns them afterwards, and `infer` agree."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._scanner = Scanner(TextSettings(), rules, segmented=False)
        self._words = Memo(_words_of, capacity=300_000)
        self._latin_evidence = ArrayMemo(partial(_latin_evidence, rules))

    def evidence(self, text: str) -> PostEvidence | None:
        """None if the text has no word in a known script."""
        forms = self._scanner.scan(text[:MOST_CHARACTERS]).forms
        words = [word for form in forms if form[0] != "#" for word in self._words[form]]
        words = words or [word for form in forms for word in self._words[form]]  # a hashtag is used in many languages
        scripts = {word.script for word in words}
        if len(scripts) <= 1:
            return PostEvidence(words, scripts.pop(), self._rules) if words else None
        weights = dict.fromkeys(sorted(scripts), 0.0)
        for word in words:
            weights[word.script] += word.weight
        if "Kana" in weights and weights["Kana"] >= weights.get("Hani", 0) / 4:
            weights["Kana"] += weights.pop("Hani", 0)
        script = max(weights, key=weights.__getitem__)
        return PostEvidence([word for word in words if word.script == script], script, self._rules)

    def guess(self, text: str, among: Collection[str] = ()) -> str | None:
        """The post's language: one of `among`, unless none of them is written in its script."""
        evidence = self.evidence(text)
        if evidence is None:
            return None
        candidates = self._candidates(evidence.script, among)
        best = evidence.best(candidates)
        return UNKNOWN_LANGUAGE if not candidates and evidence.fit(best) < LEAST_FIT else best

    def guess_many(self, texts: Sequence[str], among: Collection[str] = ()) -> list[str | None]:
        """The same as `guess` for each text, with the clear cases in Latin letters decided all at once."""
        as_one = stand_ins("Latn", self._rules)
        latin = {as_one.get(lang, lang) for lang in self._candidates("Latn", among)}
        if len(texts) < _LEAST_BATCH or len(latin) == 1 or not set(latin) <= set(self._latin_words.languages):
            return [self.guess(text, among) for text in texts]
        doubted = {*as_one, *(self._rules.romanised if self._rules.unknown_language and not latin else ())}
        clear = (None if lang in doubted else lang for lang in self._clear_cases(texts, latin))
        return [lang or self.guess(text, among) for text, lang in zip(texts, clear, strict=True)]

    def _clear_cases(self, texts: Sequence[str], among: Collection[str]) -> list[str | None]:
        """The first test of `PostEvidence.best`, on arrays."""
        scans = self._scanner.scan_many([text[:MOST_CHARACTERS] for text in texts])
        table = self._latin_words
        is_word, is_foreign, steps = self._latin_evidence.columns(scans.forms)
        sizes, is_latin = scans.sums(is_word), scans.sums(is_foreign) == 0

        languages = np.array(table.languages)
        forms = csr_array(
            (np.ones(len(scans.form_ids), np.int32), scans.form_ids, scans.offsets), (len(texts), len(steps))
        )
        totals = forms @ steps / STEPS_PER_NAT + MAIN_LANGUAGE_LOG_PRIOR * (languages == MAIN_LANGUAGE["Latn"])
        if among:
            totals[:, ~np.isin(languages, list(among))] = -np.inf
        best, ranked = totals.argmax(axis=1), np.sort(totals, axis=1)
        is_clear = is_latin & (sizes > 0) & (ranked[:, -1] - ranked[:, -2] >= SURE_MARGIN)
        if not among:
            is_common = steps[scans.form_ids, np.repeat(best, np.diff(scans.offsets))] > 0
            is_clear &= np.diff(running_sum(is_common)[scans.offsets]) / sizes.clip(min=1) >= SURE_COVERAGE
        return [table.languages[index] if sure else None for index, sure in zip(best.tolist(), is_clear, strict=True)]

    def check(self, text: str, given: str) -> str:
        """The given language, unless the post is clearly in another."""
        evidence = self.evidence(text)
        if evidence is None:
            return given
        if evidence.script not in {*scripts_of(given), "Latn"}:
            return evidence.best()
        guess = evidence.best()
        return (
            guess
            if guess != given and evidence.is_clearly(guess, [given]) and evidence.fit(guess) >= LEAST_FIT
            else given
        )

    def settle(self, text: str, guess: str, languages: Collection[str]) -> str:
        """One of the run's languages in place of a guess outside them, unless the guess is clearly right."""
        evidence = self.evidence(text)
        alternatives = [lang for lang in languages if evidence and typed_in(evidence.script, lang, self._rules)]
        if evidence and guess in stand_ins(evidence.script, self._rules):
            alternatives = [lang for lang in alternatives if lang in STANDARDS] or alternatives
        if not (evidence and alternatives) or (guess != UNKNOWN_LANGUAGE and evidence.is_clearly(guess, alternatives)):
            return guess
        best = evidence.best(alternatives)
        least = LEAST_ROMANISED_FIT_IN_RUN if best in self._rules.romanised else LEAST_FIT_IN_RUN
        return guess if guess == UNKNOWN_LANGUAGE and evidence.fit(best) < least else best

    def second_language(self, forms: list[str], lang: str) -> str | None:
        """The language that the words foreign to `lang` are clearly in, if any."""
        words = [word for form in forms[:MOST_CHARACTERS] for word in self._words[form]]
        foreign = [word for word in words if not typed_in(word.script, lang, self._rules)]
        if foreign:
            script = foreign[0].script
            return PostEvidence([word for word in foreign if word.script == script], script, self._rules).best()
        return PostEvidence(words, words[0].script, self._rules).runner_up(lang) if words else None

    def _candidates(self, script: str, languages: Collection[str]) -> list[str]:
        """Those that a post in the script may be in. If none has it as its own, the post may well be in another."""
        is_own = any(script in scripts_of(lang) for lang in languages)
        return [lang for lang in languages if is_own and typed_in(script, lang, self._rules)]

    @property
    def _latin_words(self) -> CommonWords:
        return common_words_in("Latn", self._rules)


def _latin_evidence(rules: Rules, forms: pa.Array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which forms count as words, which of those are in another script, and their scores in the Latin languages."""
    folded = np.full(len(forms), "", object)
    is_word, is_foreign = ~np.asarray(pc.starts_with(forms, "#")), np.zeros(len(forms), bool)
    plain = plain_words(forms)
    folded[plain.positions] = as_list(plain.words.take(plain.word_ids))
    for index, form in zip(plain.others.tolist(), as_list(forms.take(plain.others)), strict=True):
        if is_word[index] and (words := _words_of(form)):
            folded[index], is_foreign[index] = words[0].folded, words[0].script != "Latn"
        else:
            is_word[index] = False
    return is_word, is_foreign, common_words_in("Latn", rules).steps(folded.tolist()) * is_word[:, None]


def _words_of(form: str) -> tuple[_Word, ...]:
    words = []
    for written in camel_case_parts(form[1:]) if form[0] == "#" else form.split(" "):
        folded = _unstretched(fold(written))
        script = script_of(folded)
        if script is None or folded in NO_LANGUAGE_WORDS or folded.isdigit() or not folded or is_laughter(folded):
            continue
        weight = _LATIN_WEIGHT if script == "Latn" else max(1.0, len(folded) / _LETTERS_PER_WORD.get(script, 1000))
        if script in ("Hani", "Kana"):
            script = "Kana" if _is_japanese(folded) else "Hani"
        words.append(_Word(folded, _unstretched(written.lower()), script, weight))
    return tuple(words)


def _is_arabizi(word: str) -> bool:
    return word in _arabizi_words() or _DIGIT_AS_LETTER.match(word) is not None


@cache
def _arabizi_words() -> frozenset[str]:
    return frozenset(word for words in read_list("arabizi").values() for word in words)


def _unstretched(word: str) -> str:
    return _STRETCH.sub(r"\1", word) if _STRETCH.search(word) else word  # `sub` is slow even with no match


def _is_japanese(run: str) -> bool:
    """Chinese writers use の for 的 as an ornament, so it does not count."""
    return any("ぁ" <= letter <= "ヺ" and letter != "の" for letter in run)
