"""Posts to words. Each post's result depends on that post, the settings and the profile alone."""

from collections import Counter
from collections.abc import Sequence

import pyarrow as pa

from mtm.text.analysis import ANALYSIS_SCHEMA, Analysis, BatchBuilder, PostColumns, Reading, Word
from mtm.text.lexicon import Entry, Lexicon
from mtm.text.normal import fold
from mtm.text.profile import LanguageProfile, needs_counts
from mtm.text.scanner import Scanner
from mtm.text.settings import LanguageSettings, TextSettings
from mtm.text.tags import normalize_tag

__all__ = ["ANALYSIS_SCHEMA", "Analysis", "Analyzer", "Reading", "Word"]

Tags = Sequence[str | None]


class Analyzer:
    def __init__(self, text: TextSettings, language: LanguageSettings, profile: LanguageProfile) -> None:
        self.text = text.resolved()
        self.language = language
        self.profile = profile
        self._scanner = Scanner(self.text)
        self._lexicon = Lexicon(self.text)

    def __reduce__(self) -> tuple[type, tuple[TextSettings, LanguageSettings, LanguageProfile]]:
        return Analyzer, (self.text, self.language, self.profile)

    def identify(self, texts: Sequence[str], langs: Sequence[str | None]) -> list[str | None]:
        import py3langid

        words = (" ".join(self._scanner.forms(text)) for text in texts)
        return [
            lang or (normalize_tag(py3langid.classify(text)[0]) if text else None)
            for text, lang in zip(words, langs, strict=True)
        ]

    def settle(
        self, texts: Sequence[str], given_langs: Sequence[str | None], first_guesses: Sequence[str | None]
    ) -> list[str | None]:
        return list(first_guesses)

    def count_words(self, texts: Sequence[str], langs: Sequence[str | None]) -> Counter[tuple[str, str]]:
        wanted = needs_counts(self.profile.languages)
        return Counter(
            (lang, fold(form))
            for text, lang in zip(texts, langs, strict=True)
            if lang is not None and lang in wanted
            for form in self._scanner.scan(text, lang).forms
        )

    def analyse(self, text: str, lang: str | None, tags: Tags | None = None) -> Analysis:
        [lang] = self.settle([text], [lang], self.identify([text], [lang]))
        return self._columns(text, lang, tags).analysis()

    def analyse_batch(
        self, texts: Sequence[str], langs: Sequence[str | None], tags: Sequence[Tags | None] | None = None
    ) -> pa.RecordBatch:
        batch = BatchBuilder()
        for text, lang, post_tags in zip(texts, langs, tags or [None] * len(texts), strict=True):
            batch.add(self._columns(text, lang, post_tags))
        return batch.finish()

    def entry_stems(self, entry: str, lang: str) -> tuple[str, ...]:
        """The modelled stems of one side of a dictionary entry."""
        entries = map(self._lexicon[lang].__getitem__, self._scanner.scan(entry, lang).forms)
        return tuple(word.stem for word in entries if word.modelled)

    def _columns(self, text: str, lang: str | None, tags: Tags | None) -> PostColumns:
        if not text or lang is None or (self.profile.languages and lang not in self.profile.languages):
            return PostColumns(lang, False, [], [], [], [], {})
        starts, ends, forms = self._scanner.scan(text, lang)
        entries = list(map(self._lexicon[lang].__getitem__, forms))
        return PostColumns(lang, False, starts, ends, [lang] * len(forms), self._capped(entries), {})

    def _capped(self, entries: list[Entry]) -> list[Entry]:
        if len(entries) > self.text.max_words:
            modelled = [index for index, entry in enumerate(entries) if entry.modelled]
            for index in modelled[self.text.max_words :]:
                entries[index] = entries[index]._replace(modelled=False)
        return entries
