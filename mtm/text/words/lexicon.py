"""What a word is in one language: its normal form, its stem, and whether it is modelled."""

import re
from functools import cached_property, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import regex

from mtm.config.language_tags import normalize_tag
from mtm.config.text import TextSettings
from mtm.engine.strings import as_list
from mtm.text.rules import Rules
from mtm.text.words.frequencies import accented_spellings, common_words
from mtm.text.words.memo import ArrayMemo, Memo
from mtm.text.words.normal import DOTLESS_I, fold, lower
from mtm.text.words.plain import ACRONYMS, PlainWords, plain_words
from mtm.text.words.romanisation import romanisations
from mtm.text.words.scanner import SYMBOL, Scanner
from mtm.text.words.scripts import MAIN_LANGUAGE, script_of, scripts_of
from mtm.text.words.spellings import DOUBLING, respelled, standard_form, with_turkish_letters, written_out
from mtm.text.words.stems import stemmer
from mtm.text.words.stop_words import fillers, function_words, is_laughter

LONGEST_WORD = 100
_STRETCH = re.compile(r"([^\W\d])\1{2,}")
_MAYBE_STRETCHED = re.compile(r"(.)\1(?:\1|$)")
_MOST_STRETCHES_WEIGHED = 4
_QUANTITY = re.compile(
    r"\d+(?:[^\Wdg\d]|am|pm|st|nd|rd|th|hs|hrs?|mins?|km|kg|[cm]m|ft|er|eme|ème)\d*"
    r"|[第这那每哪]?[一二两三四五六七八九十几百千万亿]+[个位件条次只项种张名场句份封些段篇首部本块台颗座群堆间]?"
)
_ONE_LETTER = regex.compile(r"[^\p{Han}\p{Hangul}]\p{Mn}*|\p{Hiragana}{1,2}")
_LOOSE_HANGUL = re.compile("[\u1100-\u11ff]+")  # letters that make no syllable, such as ㅉㅉ
_FOR_ONE_LANGUAGE = re.compile(r"([A-Za-z]{2,3}):(.+)")
_ENGLISH_CLITIC = re.compile(r"'(?:s|d|m|ll|re|ve)$")


class Entry(NamedTuple):
    text: str
    stem: str
    spelling: str
    modelled: bool


class Lexicon:
    """`lexicon[lang][form]` is the entry of a scanned form when it is read in that language."""

    def __init__(self, settings: TextSettings, rules: Rules) -> None:
        self._languages = Memo(lambda lang: _LanguageLexicon(lang, settings, rules))
        self._romanisations, self._acronyms = romanisations(rules), frozenset(rules.romanised_acronyms)
        self._entries = Memo(lambda lang: Memo(partial(self._entry, lang), capacity=300_000), capacity=64)
        self._for_ascii = Memo(lambda lang: self._for_script("Latn", lang))
        self._columns = Memo(lambda lang: ArrayMemo(partial(self._new_columns, lang)), capacity=64)

    def __getitem__(self, lang: str) -> Memo[Entry]:
        return self._entries[lang]

    def columns(self, forms: pa.Array, lang: str) -> list[Any]:
        """The forms' stems and spellings as Arrow's strings, and their `modelled` flags."""
        return self._columns[lang].columns(forms)

    def _new_columns(self, lang: str, forms: pa.Array) -> list[Any]:
        plain = PlainWords.none(forms) if lang in DOTLESS_I or lang in self._romanisations else plain_words(forms)
        stems, modelled = self._for_ascii[lang].plain_entries(as_list(plain.words))
        others = [self._entry(lang, form) for form in as_list(forms.take(plain.others))]
        rows = np.empty(len(forms), np.int64)
        rows[plain.positions], rows[plain.others] = plain.word_ids, len(stems) + np.arange(len(others))
        return [
            pa.array(stems + [entry.stem for entry in others], forms.type).take(rows),
            pa.concat_arrays([plain.words, pa.array([entry.spelling for entry in others], forms.type)]).take(rows),
            np.array(modelled + [entry.modelled for entry in others], bool).take(rows),
        ]

    def _entry(self, lang: str, form: str) -> Entry:
        if form[0] == SYMBOL:
            return self._languages[lang].symbol(form[1:].lower())
        word = form.removeprefix("#")
        if word in self._acronyms and lang in self._romanisations:
            return self._languages["en"].entry(word)._replace(spelling=word)
        spelling = word if word in ACRONYMS else lower(word, lang)
        if spelling != form and word.isascii():
            return self._entries[lang][spelling]  # Storm, STORM and #storm share one entry
        if self._is_romanised(spelling, lang):
            return self._languages[lang].entry(word)
        language = self._for_ascii[lang] if word.isascii() else self._for_script(script_of(fold(word)), lang)
        return language.entry(word)

    def in_own_script(self, spelling: str, lang: str) -> str:
        return self._romanisations[lang].standard(spelling) if self._is_romanised(spelling, lang) else spelling

    def _is_romanised(self, spelling: str, lang: str) -> bool:
        return lang in self._romanisations and self._romanisations[lang].claims(spelling)

    def _for_script(self, script: str | None, lang: str) -> "_LanguageLexicon":
        """A word in a foreign script would match neither the stemmer nor the stop list of its post's language."""
        return self._languages[lang if script is None or script in scripts_of(lang) else MAIN_LANGUAGE[script]]


class _LanguageLexicon:
    def __init__(self, lang: str, settings: TextSettings, rules: Rules) -> None:
        self._lang = lang
        self._settings = settings
        self._rules = rules
        self._romanisation = romanisations(rules).get(lang)
        self._writes_out = lang in DOUBLING and rules.chat_spellings
        self._stem = stemmer(lang, rules) if settings.stem else str
        self._shortens = settings.stretched == "shorten" and lang not in ("zh", "ja", "ko")
        self._stop_words = function_words(lang, rules) if settings.stop_words else frozenset()
        self._drops_fillers = settings.stop_words and settings.fillers == "drop"
        if self._drops_fillers:
            self._stop_words |= {word for heading in (lang, "all", "borrowed") for word in fillers(heading, rules)}

    def entry(self, word: str) -> Entry:
        spelling = lower(word, self._lang)
        written = text = spelling if spelling.isascii() else self._normal(word) or spelling
        if len(text) > LONGEST_WORD:
            return Entry(text, text, spelling, False)
        if word in ACRONYMS and self._lang == "en":
            return Entry(text, text, spelling, text not in self._own_stop_words)
        if self._shortens and _MAYBE_STRETCHED.search(text):
            text = self._shortened(text)
        standard = self._standard(text)
        stem = self._stem_of(standard)
        is_empty = (
            text in self._stop_words
            or standard in self._stop_words
            or ("'" in text and _ENGLISH_CLITIC.sub("", text) in self._stop_words)
            or stem in self._own_stop_stems
            or (self._lang == "ko" and self._rules.korean_morphemes and self._is_empty_korean(stem))
            or (len(text) == 1 if text.isascii() else _ONE_LETTER.fullmatch(text))
            or (not text[0].islower() and _QUANTITY.fullmatch(text))
            or (self._drops_fillers and is_laughter(written))
        )
        return Entry(text, stem, spelling, not is_empty)

    def plain_entries(self, words: list[str]) -> tuple[list[str], list[bool]]:
        """The stems and `modelled` flags that `entry` would give plain words."""
        if not words:
            return [], []
        if self._rules.standard_spellings:
            words = [word if word.isascii() else respelled(word, self._lang) for word in words]
        standards = list(map(self._standard, words) if self._writes_out else map(self._accented.get, words, words))
        stems = [stem or standard for stem, standard in zip(map(self._stem, standards), standards, strict=True)]
        stop_words, stop_stems = self._stop_words, self._own_stop_stems
        return stems, [
            not (word in stop_words or standard in stop_words or stem in stop_stems)
            for word, standard, stem in zip(words, standards, stems, strict=True)
        ]

    def symbol(self, text: str) -> Entry:
        return Entry(text, text, text, text not in self._own_stop_words)

    def _normal(self, word: str) -> str:
        return standard_form(word, self._lang, self._rules)

    def _stem_of(self, standard: str) -> str:
        """A space in a stem would make it a phrase."""
        return (self._stem(standard) or standard).replace(" ", "_")

    def _is_empty_korean(self, stem: str) -> bool:
        """No list could hold every form of a function word."""
        return stem in self._stop_words or (self._drops_fillers and _LOOSE_HANGUL.fullmatch(stem) is not None)

    def _standard(self, word: str) -> str:
        if self._lang == "tr" and self._rules.standard_spellings and self._settings.stem:
            return with_turkish_letters(word)
        if self._writes_out:
            word = written_out(word)
        return self._romanisation.standard(word) if self._romanisation else self._accented.get(word, word)

    def _shortened(self, word: str) -> str:
        """The commonest word that has one or two letters for each stretched run; one, if none is known."""
        if not _STRETCH.search(word):
            if len(word) > 3 and word[-1] == word[-2] and word[-1].isalpha():
                known = common_words(self._lang)
                return word[:-1] if fold(word) not in known and fold(word[:-1]) in known else word
            return word
        parts = _STRETCH.split(word)  # text, letter, text, letter, ..., text
        if len(parts) // 2 > _MOST_STRETCHES_WEIGHED:
            return "".join(parts)
        choices = [(part, part * 2) if index % 2 else (part,) for index, part in enumerate(parts)]
        known = common_words(self._lang)
        return max([*map("".join, product(*choices)), word], key=lambda spelling: known.get(fold(spelling), 0))

    @cached_property
    def _accented(self) -> dict[str, str]:
        """Posts often drop accents, and `policia` would not get the stem of `policía`."""
        restores = self._settings.stem and self._lang not in ("en", "vi", "tr")
        return accented_spellings(self._lang) if restores and scripts_of(self._lang) & {"Latn", "Grek"} else {}

    @cached_property
    def _own_stop_words(self) -> set[str]:
        """Entries are split as posts are, so `covid-19` stops the word that a post would give."""
        words, scanner = set(), Scanner(self._settings, self._rules)
        for line in self._settings.extra_stop_words:
            entry = line.partition(" # ")[0].strip()
            scoped = _FOR_ONE_LANGUAGE.fullmatch(entry)
            if not scoped or (normalize_tag(scoped[1]) or scoped[1]) == self._lang:
                words.update(scanner.scan(scoped[2] if scoped else entry, self._lang).forms)
        return {self._normal(word.lstrip(f"#{SYMBOL}")) for word in words}

    @cached_property
    def _own_stop_stems(self) -> frozenset[str]:
        words = self._own_stop_words
        if self._romanisation:  # or `time` would stop the word for team
            words = {word for word in words if not word.isascii() or self._romanisation.claims(word)}
        return frozenset(self._stem_of(self._standard(word)) for word in words)
