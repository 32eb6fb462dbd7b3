"""Languages that people also type in Latin letters. A file in `romanised/` says how one is spelled.

Each word of the language's frequency list gives its likely Latin spellings. Those identify the language, and lead back
to the word, whose stem, stop list and dictionary entries then serve both scripts.
"""

import tomllib
from functools import cache, cached_property
from importlib.resources import files

import pyarrow as pa
import regex

from mtm.array_cache import Arrays, CacheEntry
from mtm.engine.strings import as_list
from mtm.text.rules import Rules
from mtm.text.words.frequencies import common_words, unpack_frequencies
from mtm.text.words.normal import fold
from mtm.text.words.scripts import script_of, scripts_of
from mtm.text.words.stop_words import NO_LANGUAGE_WORDS

FOLDER = files("mtm.text.words") / "romanised"
_RAREST_WORD, _RAREST_SPELLING = 1e-6, 3e-8  # as shares of running text
_LISTED_SPELLING_SHARE = 0.1
_ENGLISH_ODDS = 10


class Romanisation:
    def __init__(self, lang: str, text: str) -> None:
        """`text` is that of the language's file."""
        self._lang, self._text, self._tables = lang, text, tomllib.loads(text)

    def claims(self, spelling: str) -> bool:
        """Whether it is a word of the language in Latin letters. Its posts hold English words too."""
        if not (spelling.isascii() and spelling.isalpha() and spelling.islower()) or spelling in NO_LANGUAGE_WORDS:
            return False
        return common_words("en").get(spelling, 0) <= _ENGLISH_ODDS * self.frequencies.get(spelling, 0)

    def standard(self, word: str) -> str:
        """The word in its own script. One in Latin letters that is not known gives the spelling its variants share."""
        if word.isascii():
            word = word if word in self._words else self._rewritten(word, "variants")
            word = self._words.get(word, word)
        return self._rewritten(word, "unified")

    @cached_property
    def frequencies(self) -> dict[str, float]:
        """Of the Latin spellings."""
        return dict(zip(as_list(self._arrays["typed"]), self._arrays["shares"].to_numpy().tolist(), strict=True))

    def spell_all(self, lowest: float) -> dict[str, tuple[float, str]]:
        """The spellings that make up at least `lowest` of running text, each with that share and its likeliest word."""
        uses: dict[str, list[tuple[float, str]]] = {}
        listed = {fold(word): typed.split() for word, typed in self._tables.get("spellings", {}).items()}
        for word, frequency in unpack_frequencies(self._lang, max(lowest, _RAREST_WORD)).items():
            if script_of(word) in scripts_of(self._lang):
                shares = dict.fromkeys(listed.get(word, ()), _LISTED_SPELLING_SHARE)
                for typed, share in (self._spell(word, lowest / frequency) | shares).items():
                    uses.setdefault(typed, []).append((frequency * share, word))
        return {typed: (sum(share for share, _ in own), max(own)[1]) for typed, own in uses.items() if typed}

    def _spell(self, word: str, least_share: float) -> dict[str, float]:
        """Nothing for a word with a letter that the rules lack."""
        shares = {"": 1.0}
        for letter in self._letter.findall(self._rewritten(word, "marks")):
            longer: dict[str, float] = {}
            for ending, weight in self._tables["letters"].get(letter, {}).items():
                for start, share in shares.items():
                    if share * weight >= least_share:
                        longer[start + ending] = longer.get(start + ending, 0) + share * weight
            shares = longer
        return shares

    @cached_property
    def _words(self) -> dict[str, str]:
        return dict(zip(as_list(self._arrays["typed"]), as_list(self._arrays["words"]), strict=True))

    @cached_property
    def _arrays(self) -> Arrays:
        def compute() -> Arrays:
            spelled = self.spell_all(_RAREST_SPELLING)
            shares, words = map(pa.array, zip(*spelled.values(), strict=True))
            return {"typed": pa.array(list(spelled)), "shares": shares, "words": words}

        return CacheEntry(f"romanised-{self._lang}", self._text, ["text/words"], ["wordfreq"]).load_or_compute(compute)

    @cached_property
    def _letter(self) -> regex.Pattern[str]:
        longest_first = sorted(self._tables["letters"], key=len, reverse=True)
        return regex.compile("|".join([*map(regex.escape, longest_first), "."]))

    def _rewritten(self, word: str, kind: str) -> str:
        for pattern, replacement in self._rewrites[kind]:
            word = pattern.sub(replacement, word)
        return word

    @cached_property
    def _rewrites(self) -> dict[str, list[tuple[regex.Pattern[str], str]]]:
        kinds = ("marks", "unified", "variants")
        return {kind: [(regex.compile(old), new) for old, new in self._tables.get(kind, [])] for kind in kinds}


@cache
def romanisations(rules: Rules) -> dict[str, Romanisation]:
    """By language."""
    return {lang: Romanisation(lang, (FOLDER / f"{lang}.toml").read_text(encoding="utf-8")) for lang in rules.romanised}


def typed_in(script: str | None, lang: str, rules: Rules) -> bool:
    return script in scripts_of(lang) or (script == "Latn" and lang in rules.romanised)
