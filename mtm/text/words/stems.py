"""Stems: Snowball's wherever it has a stemmer, and our own for a few other languages."""

import re
from collections.abc import Callable, Iterable
from os.path import commonprefix

import Stemmer

from mtm.text.rules import Rules
from mtm.text.words import korean, vietnamese
from mtm.text.words.frequencies import common_words
from mtm.text.words.normal import without_accents

_SNOWBALL_NAMES = {"hr": "sr", "bs": "sr", "sh": "sr", "nn": "no", "ms": "id"}
_MARKS_OPTIONAL = ("ha", "ig", "yo")  # few keyboards have their tones, dots and hooks
_LONGEST_ENDING = 2  # letters, in which two forms of one word may both differ
_UNHOOKED = str.maketrans("ɓɗƙƴ", "bdky")
_KOREAN_PARTICLE = re.compile(
    "(?<=..)들?(?:에서는|에서도|에게서|으로는|으로|에서|에게|한테|까지|부터|처럼|보다|에는|에도|입니다|이다|합니다|했다|한다"
    "|하는|하고|[은는이가을를의에와과도로만들])$|(?<=.)[을를]$"
)


def stemmer(lang: str, rules: Rules) -> Callable[[str], str]:
    """The function from a normalised word to its stem."""
    if lang == "vi" and rules.vietnamese_words:
        return vietnamese.stem
    if lang == "ko":
        return korean.stem if rules.korean_morphemes else lambda word: _KOREAN_PARTICLE.sub("", word)
    if lang in _MARKS_OPTIONAL and rules.chat_spellings:
        return lambda word: without_accents(word).translate(_UNHOOKED)
    try:
        snowball = Stemmer.Stemmer(_SNOWBALL_NAMES.get(lang, lang), 0).stemWord  # callers cache by word
    except KeyError:
        return str
    if lang == "ar":
        return lambda word: snowball(_without_arabic_and(word))
    if lang == "tr":  # an apostrophe separates a name from its endings
        return lambda word: snowball(word.partition("'")[0])
    return snowball if lang == "en" else lambda word: snowball(word.removesuffix("'s"))


def stemmer_name(lang: str, rules: Rules) -> str | None:
    if stemmer(lang, rules) is str:
        return None
    if lang in ("ko", "vi", *_MARKS_OPTIONAL):
        return "mtm's rules"
    return f"Snowball ({_SNOWBALL_NAMES.get(lang, lang)})"


def _without_arabic_and(word: str) -> str:
    """Snowball keeps a leading و, which is either "and" or the word's own letter. As "and", the rest is commoner."""
    if not word.startswith("و") or len(word) < 4:
        return word
    known = common_words("ar")
    return word[1:] if known.get(word[1:], 0) > 4 * known.get(word, 0) else word


def shares_stem_by_chance(text: str, word: str, stem: str, other_languages: Iterable[str]) -> bool:
    """Whether a text of unknown language is unlike the word that has its stem, and is a word elsewhere too.

    French cuts `tennis` and `tenant` to `ten`.
    """
    text, word = (without_accents(own.casefold()) for own in (text, word))
    if not (text.startswith(stem) and word.startswith(stem)):
        return False
    is_alike = len(commonprefix([text, word])) >= min(len(text), len(word)) - _LONGEST_ENDING
    return not is_alike and any(text in common_words(lang) for lang in other_languages)
