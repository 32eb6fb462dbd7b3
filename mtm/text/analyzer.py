"""Posts to words. Each post's result depends on that post, the settings and the profile alone."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.config.language_tags import normalize_tag
from mtm.config.text import LanguageSettings, TextSettings
from mtm.engine.strings import as_list
from mtm.errors import UserError
from mtm.read.config_files import inline_stop_words
from mtm.text.analysis import (
    LEAST_PLAUSIBLE,
    Analysis,
    BatchBuilder,
    PostColumns,
    Reading,
    not_modelling,
    scanned_batch,
)
from mtm.text.language.identifier import Identifier
from mtm.text.language.serbo_croatian import UNDECIDED
from mtm.text.notices import Notices
from mtm.text.profile import LanguageProfile, needs_counts
from mtm.text.sensitive.contacts import details_in_words
from mtm.text.words.frequencies import LISTED_LANGUAGES
from mtm.text.words.lexicon import LONGEST_WORD, Entry, Lexicon
from mtm.text.words.normal import fold
from mtm.text.words.scanner import SYMBOL, Scanner
from mtm.text.words.scans import Scan, as_array, running_sum
from mtm.text.words.scripts import scripts_of

if TYPE_CHECKING:
    from mtm.text.language.tagger import Tagger

Tags = Sequence[str | None]


class Analyzer:
    """Keep one for as long as possible: it remembers the word types it has met."""

    def __init__(self, text: TextSettings, language: LanguageSettings, profile: LanguageProfile) -> None:
        self.text = inline_stop_words(text)
        self.language = language
        self.profile = profile
        self._scanner = Scanner(self.text, profile.rules)
        self._lexicon = Lexicon(self.text, profile.rules)
        self._identifier = Identifier(profile.rules)
        self._notices = Notices(profile.notices, profile.rules)
        self._finds_mixed = language.mixed and len(profile.languages) != 1

    def __reduce__(self) -> tuple[Callable[..., "Analyzer"], tuple[TextSettings, LanguageSettings, LanguageProfile]]:
        return shared_analyzer, (self.text, self.language, self.profile)

    def identify(self, texts: Sequence[str], langs: Sequence[str | None]) -> list[str | None]:
        """Each post's language: as given, checked or guessed. None when there is nothing to go by."""
        among = self.profile.languages if self.profile.restricted else ()
        unknown = [text or "" for text, lang in zip(texts, langs, strict=True) if lang is None]
        guesses = iter(self._identifier.guess_many(unknown, among))
        check = self._identifier.check if self.language.column == "check" else lambda text, given: given
        return [
            next(guesses) if lang is None else check(text or "", lang) for text, lang in zip(texts, langs, strict=True)
        ]

    def settle(
        self, texts: Sequence[str], given_langs: Sequence[str | None], first_guesses: Sequence[str | None]
    ) -> list[str | None]:
        """The answers of `identify`, where a doubtful guess outside the run's languages becomes one of them."""
        languages = self.profile.languages
        return [
            guess
            if guess is None or guess == given or guess in languages or not languages
            else self._decided(self._identifier.settle(text, guess, languages))
            for text, given, guess in zip(texts, given_langs, map(self._decided, first_guesses), strict=True)
        ]

    def count_words(self, texts: Sequence[str], langs: Sequence[str | None]) -> Counter[tuple[str, str]]:
        """Counts by (language, word) for the languages that have no frequency list."""
        wanted = needs_counts(self.profile.languages or sorted({lang for lang in langs if lang} | {"en"}))
        return Counter(
            (lang, fold(form.removeprefix("#")))
            for text, lang in zip(texts, langs, strict=True)
            if text and lang is not None and lang in wanted
            for form in self._scanner.scan(text, lang).forms
            if not form.startswith(SYMBOL) and len(form) <= LONGEST_WORD
        )

    def analyse(self, text: str, lang: str | None, tags: Tags | None = None) -> Analysis:
        """One post's words. `tags` has a language, or anything else, for each token between white space."""
        [lang] = self.settle([text], [lang], self.identify([text], [lang]))
        analysis, found = self._columns(text, lang, tags).analysis(), self.profile.function_words
        [is_notice], spans = self._notices.among(as_array([text])), self._contact_details(as_array([text]))
        words = [
            word._replace(modelled=False)
            if is_notice
            or word.stem in found.get(word.lang, ())
            or any(start < word.end and word.start < end for _, start, end in spans)
            else word
            for word in analysis.words
        ]
        return analysis._replace(words=words)

    def analyse_batch(
        self,
        texts: Sequence[str] | pa.Array,
        langs: Sequence[str | None] | pa.Array,
        tags: Sequence[Tags | None] | pa.Array | None = None,
    ) -> pa.RecordBatch:
        """The words of posts whose languages are settled. A post in none of the run's languages gets no words."""
        texts, langs, languages = as_array(texts), pa.array(langs, pa.string()), self.profile.languages
        given = pa.nulls(len(texts)) if tags is None else pa.array(tags, pa.list_(pa.string()))
        sizes = pc.utf8_length(texts).to_numpy()
        is_plain = (sizes > 0) & (sizes <= self.text.max_words) & np.asarray(given.is_null())
        language = np.where(is_plain, pc.index_in(langs, pa.array(languages, pa.string())).fill_null(-1), -1)

        singly, rows = BatchBuilder(), np.flatnonzero(language < 0)
        for post in zip(*(column.take(rows).to_pylist() for column in (texts, langs, given)), strict=True):
            singly.add(self._columns(*post))
        batches = [singly.finish()]
        for number in np.unique(language[language >= 0]):
            batches.append(self._plain_batch(texts.filter(language == number), languages[number]))
        analysis = pa.concat_batches(batches).take(np.argsort(np.argsort(language, kind="stable")))
        return not_modelling(
            analysis, self.profile.function_words, self._notices.among(texts), self._contact_details(texts)
        )

    def entry_stems(self, entry: str, lang: str) -> tuple[str, ...]:
        """The modelled stems of one side of a dictionary entry."""
        words = map(self._lexicon[lang].__getitem__, self._scanner.scan(entry, lang).forms)
        found = self.profile.function_words.get(lang, ())
        return tuple(word.stem for word in words if word.modelled and word.stem not in found)

    def entries_stems(self, entries: Sequence[str], lang: str) -> list[list[str]]:
        """The same for many."""
        if not entries:
            return []
        scans = self._scanner.scan_many(entries, lang)
        stems, _, modelled = self._lexicon.columns(scans.forms, lang)
        flat = as_list(stems.take(scans.form_ids[modelled[scans.form_ids]]))
        return [flat[start:end] for start, end in pairwise(running_sum(scans.sums(modelled)).tolist())]

    def single_stems(self, entries: Sequence[str], lang: str) -> pa.Array:
        """For each of many such sides, its modelled stem if it has exactly one, and otherwise null."""
        if not entries:
            return pa.array([], pa.string())
        scans = self._scanner.scan_many(entries, lang)
        stems, _, modelled = self._lexicon.columns(scans.forms, lang)
        modelled_form = scans.sums(np.arange(len(stems)) * modelled)
        return stems.cast(pa.string()).take(pa.array(modelled_form, mask=scans.sums(modelled) != 1))

    def in_own_script(self, spelling: str, lang: str) -> str:
        """A word as it is usually written, if it was typed in Latin letters and its language has others."""
        return self._lexicon.in_own_script(spelling, lang)

    def _contact_details(self, texts: pa.Array) -> list[tuple[int, int, int]]:
        return list(details_in_words(texts)) if self.profile.rules.contact_details else []

    def _decided(self, guess: str | None) -> str | None:
        return self.profile.serbo_croatian if guess == UNDECIDED else guess

    def _plain_batch(self, texts: pa.Array, lang: str) -> pa.RecordBatch:
        """Posts in one of the run's languages, with no tags and too short to reach `max_words`."""
        scans = self._scanner.scan_many(texts, lang)
        if not self._finds_mixed:
            return scanned_batch(scans, self._lexicon, [lang], np.zeros(len(texts), bool), np.empty((0, 1)))
        langs = self._tagger.own_first(lang)
        return scanned_batch(
            scans, self._lexicon, langs, *self._tagger.tag_many(scans, langs, self.language.word_prior)
        )

    def _columns(self, text: str, lang: str | None, tags: Tags | None) -> PostColumns:
        if not text or lang is None or (self.profile.languages and lang not in self.profile.languages):
            return PostColumns(lang, False, [], [], [], [], {})
        scan = self._scanner.scan(text, lang)
        fixed = self._fixed_languages(text, scan, tags) if tags is not None and len(tags) else []
        if tagged := set(filter(None, fixed)):
            lang = lang if lang in tagged else max(sorted(tagged), key=fixed.count)
            others = sorted(tagged - {lang})
        elif self._finds_mixed and scan.forms:
            others = self._other_languages(scan, lang)
        else:
            others = []
        if others:
            return self._mixed_columns(scan, [lang, *others], fixed)
        entries = list(map(self._lexicon[lang].__getitem__, scan.forms))
        return PostColumns(lang, False, scan.starts, scan.ends, [lang] * len(entries), self._capped(entries), {})

    def _other_languages(self, scan: Scan, lang: str) -> list[str]:
        if self.profile.languages:
            return self._tagger.other_languages(scan, lang)
        candidates = {lang, "en", self._decided(self._identifier.second_language(scan.forms, lang)) or lang}
        if lang not in LISTED_LANGUAGES:  # with no counts of its own, it would lose its words to any list
            candidates = {lang, *(other for other in candidates if scripts_of(other).isdisjoint(scripts_of(lang)))}
        return _open_tagger(frozenset(candidates)).other_languages(scan, lang) if len(candidates) > 1 else []

    def _mixed_columns(self, scan: Scan, langs: list[str], fixed: Tags) -> PostColumns:
        tagger = self._tagger if self.profile.languages else _open_tagger(frozenset(langs))
        lexicons = [self._lexicon[lang] for lang in langs]
        word_langs, entries, readings = [], [], {}
        rows = tagger.probabilities(scan, langs, fixed, self.language.word_prior)
        for position, (form, row) in enumerate(zip(scan.forms, rows, strict=True)):
            plausible = [index for index, probability in enumerate(row) if probability >= LEAST_PLAUSIBLE]
            if len(plausible) > 1:
                plausible.sort(key=row.__getitem__, reverse=True)
                total = sum(row[index] for index in plausible)
                readings[position] = tuple(
                    Reading(langs[index], lexicons[index][form].stem, row[index] / total) for index in plausible
                )
            word_langs.append(langs[plausible[0]])
            entries.append(lexicons[plausible[0]][form])
        return PostColumns(langs[0], True, scan.starts, scan.ends, word_langs, self._capped(entries), readings)

    def _fixed_languages(self, text: str, scan: Scan, tags: Tags) -> list[str | None]:
        """For each word, its token's tag if that is a language of the run."""
        token_starts = [match.start() for match in re.finditer(r"\S+", text)]
        if len(token_starts) != len(tags):
            raise UserError(
                f"a post has {len(token_starts)} tokens and {len(tags)} language tags ({text[:40]!r}); "
                "give one tag for each token between white space"
            )
        codes = [normalize_tag(tag) for tag in tags]
        known = [code if code in self.profile.languages or not self.profile.languages else None for code in codes]
        return [known[bisect_right(token_starts, start) - 1] for start in scan.starts]

    def _capped(self, entries: list[Entry]) -> list[Entry]:
        if len(entries) > self.text.max_words:
            modelled = [index for index, entry in enumerate(entries) if entry.modelled]
            for index in modelled[self.text.max_words :]:
                entries[index] = entries[index]._replace(modelled=False)
        return entries

    @cached_property
    def _tagger(self) -> "Tagger":
        return _new_tagger(self.profile)


@lru_cache(maxsize=3)
def shared_analyzer(text: TextSettings, language: LanguageSettings, profile: LanguageProfile) -> Analyzer:
    """Every task unpickles an analyzer. Equal ones are one object, so a worker keeps the words it has met."""
    return Analyzer(text, language, profile)


@lru_cache(maxsize=32)
def _open_tagger(languages: frozenset[str]) -> "Tagger":
    """For a profile with no languages, where each post brings its own candidates."""
    return _new_tagger(LanguageProfile(tuple(languages)))


def _new_tagger(profile: LanguageProfile) -> "Tagger":
    from mtm.text.language.tagger import Tagger  # numba is slow to import

    return Tagger(profile)
