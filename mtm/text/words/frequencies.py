"""Word frequencies from the lists of the wordfreq package, keyed by `normal.fold`."""

from functools import cache

import pyarrow as pa

from mtm.array_cache import Arrays, CacheEntry
from mtm.engine.strings import as_list
from mtm.text.words.normal import unify_letters, without_accents

_LIST_NAMES = {"tl": "fil", "no": "nb", "hr": "sh", "bs": "sh", "sr": "sh"}
LISTED_LANGUAGES = frozenset({
    "ar", "bg", "bn", "bs", "ca", "cs", "da", "de", "el", "en", "es", "fa", "fi", "fr", "he", "hi", "hr", "hu", "id",
    "is", "it", "ja", "ko", "lt", "lv", "mk", "ms", "nl", "no", "pl", "pt", "ro", "ru", "sh", "sk", "sl", "sr", "sv",
    "ta", "tl", "tr", "uk", "ur", "vi", "zh",
})  # fmt: skip
_SERBIAN_CYRILLIC = str.maketrans("abcčćdđefghijklmnoprsštuvzž", "абцчћдђефгхијклмнопрсштувзж")


@cache
def common_words(lang: str) -> dict[str, float]:
    """The words that occur at least once in a million, commonest first. Empty if there is no list."""
    if lang not in LISTED_LANGUAGES:
        return {}

    def compute() -> Arrays:
        frequencies = unpack_frequencies(lang, 1e-6)
        return {
            "words": pa.array(frequencies.keys(), pa.string()),
            "shares": pa.array(frequencies.values(), pa.float64()),
        }

    arrays = CacheEntry(f"frequencies-{lang}", None, ["text/words"], ["wordfreq"]).load_or_compute(compute)
    return dict(zip(as_list(arrays["words"]), arrays["shares"].to_numpy().tolist(), strict=True))


def unpack_frequencies(lang: str, lowest: float) -> dict[str, float]:
    """The words of one of LISTED_LANGUAGES that make up at least `lowest` of running text, from wordfreq's file."""
    import wordfreq

    path = wordfreq.available_languages("small" if lowest >= 1e-6 else "best")[_LIST_NAMES.get(lang, lang)]
    frequencies: dict[str, float] = {}
    for centibels, words in enumerate(wordfreq.read_cBpack(path)):
        frequency = 10 ** (-centibels / 100)
        if frequency < lowest:
            break
        for word in words:
            frequencies.setdefault(word if word.isascii() else unify_letters(word), frequency)
            if lang == "sr":  # its list is in Latin letters only
                frequencies.setdefault(_in_cyrillic(word), frequency)
    return frequencies


@cache
def accented_spellings(lang: str) -> dict[str, str]:
    """What a word typed without accents most likely stands for, where that is not the word itself."""
    if lang not in LISTED_LANGUAGES:
        return {}
    entry = CacheEntry(f"accents-{lang}", None, ["text/words"], ["wordfreq"])
    arrays = entry.load_or_compute(lambda: _accent_arrays(lang))
    return dict(zip(as_list(arrays["bare"]), as_list(arrays["accented"]), strict=True))


def _accent_arrays(lang: str) -> Arrays:
    likeliest: dict[str, str] = {}
    for word in common_words(lang):
        likeliest.setdefault(word if word.isascii() else without_accents(word), word)
    differing = {bare: word for bare, word in likeliest.items() if bare != word}
    return {"bare": pa.array(list(differing), pa.string()), "accented": pa.array(list(differing.values()), pa.string())}


def _in_cyrillic(serbian: str) -> str:
    return serbian.replace("lj", "љ").replace("nj", "њ").replace("dž", "џ").translate(_SERBIAN_CYRILLIC)
