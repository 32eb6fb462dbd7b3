"""The versions of the text rules. A run reads posts by the version that it was trained with.

To change how words are split, identified, stemmed or left out, add a feature that is off by default, and a row to
`RULES` that turns it on. No row changes once it is released, nor does a list that it names.
"""

from dataclasses import dataclass, replace

from mtm.errors import UserError


@dataclass(frozen=True, eq=False)  # caches are keyed by it for every post, and an identity is quick to hash
class Rules:
    """What a version adds to the first."""

    platform_handles: bool = False
    """Handles as each platform writes them, and Discord's emoji. Otherwise `@name`, with any host, and `u/name`."""
    all_elisions: bool = False
    """Greek's elided words, and more of Italian's, are split from the next word."""
    keyboard_repairs: bool = False
    """Look-alike letters, apostrophes and marks inside a word are put right."""
    standard_spellings: bool = False
    """A word has one spelling, in whichever script or on whichever keyboard it was typed."""
    vietnamese_words: bool = False
    """Syllables are joined into words."""
    korean_morphemes: bool = False
    """Stems come from MeCab. Otherwise a few particles are cut off."""
    serbo_croatian_standards: bool = False
    """Serbian, Croatian and Bosnian are told apart by their words. Otherwise most Latin Serbian counts as Croatian."""
    unknown_language: bool = False
    """A post in Latin letters that fits no language is `mis`. Otherwise it gets the likeliest, which is often Hindi."""
    tigrinya: bool = False
    """It is told from Amharic."""
    handles_before_text: bool = False
    """Where no space or colon ends a handle in an unspaced script, it is a name and the rest is text."""
    zawgyi: bool = False
    """Burmese in this older encoding is read as Unicode."""
    chat_spellings: bool = False
    """A word has one stem with any of the Ethiopic letters that sound alike, with or without the marks of Yoruba, Igbo
    and Hausa, and abbreviated or doubled in Indonesian and Malay."""
    contact_details: bool = False
    """The pieces of a spaced IBAN, of a spelled-out address or of a handle such as `ig: ana_7` are not modelled."""
    romanised: tuple[str, ...] = ()
    """The languages that are read in Latin letters too, each by its file in `words/romanised/`."""
    romanised_acronyms: tuple[str, ...] = ()
    """In capitals these are names, though they also spell a stop word of such a language."""
    added_function_words: tuple[str, ...] = ()
    """The files in `words/lists/` that add to the stop lists."""
    added_fillers: tuple[str, ...] = ()
    """Those that add to the chat fillers."""


# No release had a version 2.
RULES = {1: Rules()}
RULES[3] = Rules(
    platform_handles=True,
    all_elisions=True,
    keyboard_repairs=True,
    standard_spellings=True,
    vietnamese_words=True,
    korean_morphemes=True,
    serbo_croatian_standards=True,
    romanised=("hi",),
    added_function_words=("more_function_words",),
    added_fillers=("more_fillers",),
)
RULES[4] = replace(
    RULES[3],
    unknown_language=True,
    tigrinya=True,
    handles_before_text=True,
    zawgyi=True,
    chat_spellings=True,
    contact_details=True,
    romanised_acronyms=("AAP", "AK", "AP", "EC", "FIR", "ISI", "ISS", "PR"),
    added_function_words=("more_function_words", "further_function_words"),
    added_fillers=("more_fillers", "further_fillers"),
)
CURRENT_VERSION = max(RULES)
FIRST_RULES, CURRENT_RULES = RULES[min(RULES)], RULES[CURRENT_VERSION]


def rules_of(version: int) -> Rules:
    if version not in RULES:
        fix = "upgrade mtm" if version > CURRENT_VERSION else "train it again"
        raise UserError(f"the run reads posts by version {version} of the text rules, which this mtm lacks; {fix}")
    return RULES[version]
