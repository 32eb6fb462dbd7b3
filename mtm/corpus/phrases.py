"""Which two words of a post could be a phrase. A phrase is a word whose stem is two stems and a space."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.engine.strings import matches, replaced

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"


class WordPairs(NamedTuple):
    """Places among all the posts' words."""

    firsts: np.ndarray
    seconds: np.ndarray

    @classmethod
    def none(cls) -> "WordPairs":
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int64))

    @classmethod
    def of(cls, words: pa.StructArray, post: np.ndarray) -> "WordPairs":
        """Modelled words of one language in a row, or around one function word, and none of them a hashtag.

        One character may part them, which is mostly a space or a hyphen. In Chinese and Japanese it is punctuation.
        """
        starts, ends = words.field("start").to_numpy(), words.field("end").to_numpy()
        spellings, spelled = words.field("spelling").dictionary, words.field("spelling").indices
        plain = ends - starts == pc.utf8_length(spellings).to_numpy().take(spelled)
        is_spaced = ~matches(spellings, _UNSPACED).take(spelled)
        runs_on = (post[1:] == post[:-1]) & (starts[1:] - ends[:-1] <= is_spaced[:-1]) & plain[1:] & plain[:-1]
        run = np.r_[0, np.cumsum(~runs_on)]
        modelled = np.flatnonzero(words.field("modelled").to_numpy(zero_copy_only=False))
        firsts, seconds = modelled[:-1], modelled[1:]
        lang, stem = (_numbers(words.field(name)) for name in ("lang", "stem"))
        close = (seconds - firsts <= 2) & (run[firsts] == run[seconds])
        return cls(firsts, seconds).where(close & (lang[firsts] == lang[seconds]) & (stem[firsts] != stem[seconds]))

    def where(self, kept: np.ndarray) -> "WordPairs":
        return WordPairs(self.firsts[kept], self.seconds[kept])

    def without_overlaps(self) -> "WordPairs":
        """Of two pairs that share a word, the earlier one wins."""
        number = np.arange(len(self.firsts))
        begins_chain = self.firsts != np.roll(self.seconds, 1)
        return self.where((number - np.maximum.accumulate(number * begins_chain)) % 2 == 0)

    def stems(self, words: pa.StructArray) -> pa.Array:
        return pc.binary_join_element_wise(
            *(words.field("stem").take(places).cast(pa.string()) for places in self), " "
        )

    def spellings(self, words: pa.StructArray) -> pa.Array:
        starts, ends, spelling = words.field("start").to_numpy(), words.field("end").to_numpy(), words.field("spelling")
        between = spelling.take(pa.array(self.firsts + 1, mask=self.seconds - self.firsts == 1))
        space = pa.array(np.where(starts[self.firsts + 1] > ends[self.firsts], " ", ""), pa.string())
        parts = spelling.take(self.firsts), between, spelling.take(self.seconds)
        return pc.binary_join_element_wise(*(part.cast(pa.string()) for part in parts), space, null_handling="skip")

    def join(self, words: pa.StructArray) -> pa.StructArray:
        """Each first word becomes its phrase, in a language that is certain, and each second is no longer modelled."""
        is_first, modelled = np.zeros(len(words), bool), words.field("modelled").to_numpy(zero_copy_only=False).copy()
        is_first[self.firsts], modelled[self.seconds] = True, False
        changed = {
            "stem": replaced(words.field("stem"), self.firsts, self.stems(words)),
            "spelling": replaced(words.field("spelling"), self.firsts, self.spellings(words)),
            "modelled": pa.array(modelled),
            "readings": words.field("readings").take(pa.array(np.arange(len(words)), mask=is_first)),
        }
        columns = [changed.get(field.name, words.field(field.name)) for field in words.type]
        return pa.StructArray.from_arrays(columns, fields=list(words.type))


def _numbers(strings: pa.DictionaryArray) -> np.ndarray:
    """A dictionary may have a string twice."""
    return strings.dictionary.dictionary_encode().indices.to_numpy().take(strings.indices)
