"""Which script a word is in, and which scripts a language is written in. Scripts are ISO 15924 codes."""

from functools import cache

import regex

# The language that most posts in each script are in.
MAIN_LANGUAGE = {
    "Latn": "en", "Cyrl": "ru", "Arab": "ar", "Hani": "zh", "Kana": "ja", "Hang": "ko", "Deva": "hi", "Grek": "el",
    "Hebr": "he", "Thai": "th", "Beng": "bn", "Taml": "ta", "Telu": "te", "Knda": "kn", "Mlym": "ml", "Gujr": "gu",
    "Guru": "pa", "Orya": "or", "Sinh": "si", "Mymr": "my", "Khmr": "km", "Laoo": "lo", "Tibt": "bo", "Geor": "ka",
    "Armn": "hy", "Ethi": "am", "Thaa": "dv",
}  # fmt: skip
_SEVERAL_SCRIPTS = {
    "zh": "Hani", "yue": "Hani", "ja": "Hani Kana", "ko": "Hang", "sr": "Cyrl Latn", "bs": "Cyrl Latn",
    "sh": "Cyrl Latn", "uz": "Cyrl Latn", "kk": "Cyrl Latn", "ku": "Arab Latn", "pa": "Arab Guru",
}  # fmt: skip
_FIRST_LETTER = regex.compile(
    "|".join(rf"(?P<{script}>\p{{Script={script}}})" for script in MAIN_LANGUAGE) + r"|(?P<Kana>\p{Hiragana})"
)


def script_of(word: str) -> str | None:
    """The script of a normalised word's first letter; None for a script that is not listed above."""
    if word.isascii():
        return "Latn"
    match = _FIRST_LETTER.search(word)
    return match.lastgroup if match else None


@cache
def scripts_of(lang: str) -> frozenset[str]:
    if lang in _SEVERAL_SCRIPTS:
        return frozenset(_SEVERAL_SCRIPTS[lang].split())

    from langcodes import Language

    script = Language.make(language=lang).maximize().script or "Latn"
    return frozenset({"Hani" if script in ("Hans", "Hant") else script})
