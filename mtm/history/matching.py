"""Which of the register's subjects each of tonight's topics or stories is. The others get new keys."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from mtm.history.likeness import Pairs, likeness, turnover
from mtm.history.profiles import NightWords, Profile
from mtm.history.register import Subject, ended_keys, forgotten, outdated, shown_keys
from mtm.history.word_rates import WORD_RATIO, Yardstick, exceeds
from mtm.lexicon.meanings import Meanings
from mtm.read.user_tables.edits import Edits, named_keys

_LEAST_PRESENCE = 0.2
# Shares of continuity.min_similarity: the likeness that the anchor always needs, and that either profile needs besides.
_TO_ANCHOR, _TO_EITHER = 0.65, 0.75
_SHARED_WORDS = 0.35  # the same for the cosine of the anchor's words alone
_MOST_TURNOVER = 0.5
_SAME_NIGHT = 12  # hours
_EDITED_BONUS, _CONTINUED_BONUS, _STARTED_BONUS, _AGE_BONUS, _OLD_NIGHTS = 0.15, 0.05, 0.05, 0.05, 5


class Matched(NamedTuple):
    keys: list[str]  # of tonight's, in order. Only a dropped subject may have several
    subjects: list[Subject]  # as they are after tonight
    retired: list[Subject]


def are_present(subjects: Sequence[Subject], words: NightWords) -> np.ndarray:
    """Whether a night has each one's words, whatever topics its posts will fall into."""
    anchors, lasts = (words.presence(own) for own in ([s.anchor for s in subjects], [s.last for s in subjects]))
    return np.maximum(anchors, lasts) >= _LEAST_PRESENCE


@dataclass(frozen=True)
class Matching:
    yardstick: Yardstick
    meanings: Meanings
    night: int
    hour: int | None  # the median time of its posts
    ancestry: str  # it goes into new keys, so that two lines of runs share none
    edits: Edits
    min_similarity: float

    @property
    def words(self) -> NightWords:
        return self.yardstick.tonight

    def match(
        self,
        kind: str,
        subjects: list[Subject],
        found: Sequence[Profile],
        fixed: Mapping[int, str],
        started: Mapping[int, str],
    ) -> Matched:
        """Some of those `found` have a `fixed` key, and some were `started` from a subject's words."""
        edited = named_keys(self.edits)
        too_old = outdated(subjects, self.hour, edited)
        ended = ended_keys(self.edits) | too_old
        pairs, nearest, nearest_found = self._candidates(subjects, found, edited, started)
        shown, keys = shown_keys(subjects, self.edits), dict(fixed)
        numbers: dict[str, list[int]] = {key: [number] for number, key in fixed.items()}
        similarity = {key: nearest[number] for number, key in fixed.items()}
        for key, number, cosine in pairs:
            if key not in ended and number not in keys and (key not in numbers or shown.get(key, key) is None):
                keys[number], similarity[key] = key, similarity.get(key, cosine)
                numbers.setdefault(key, []).append(number)
        after = []
        for subject, is_absent, best in zip(subjects, self._are_absent(subjects), nearest_found, strict=True):
            own = numbers.get(subject.key, [])
            hour = subject.last_hour if self._precedes(subject) else self.hour
            status = "dormant" if not own else "continued" if subject.numbers else "returned"
            seen = subject._replace(last=found[own[0]], last_night=self.night, last_hour=hour) if own else subject
            seen = seen._replace(numbers=own, status=status, similarity=similarity.get(subject.key, best))
            after.append(seen._replace(is_absent=is_absent and not own, was_absent=subject.is_absent))
        for number, profile in enumerate(found):
            if number not in keys:
                keys[number] = new_key(kind, self.ancestry, number, profile.stems)
                new = Subject(keys[number], kind, profile, profile, self.night, self.night, [number])
                after.append(new._replace(similarity=nearest[number] if subjects else None, last_hour=self.hour))
        gone = forgotten(after, self.night, edited) | too_old
        kept, retired = ([own for own in after if (own.key in gone) == is_gone] for is_gone in (False, True))
        return Matched([keys[number] for number in range(len(found))], kept, retired)

    def _precedes(self, subject: Subject) -> bool:
        """Whether this night is run late, after one that had the subject."""
        return self.hour is not None and subject.last_hour is not None and self.hour < subject.last_hour - _SAME_NIGHT

    def _are_absent(self, subjects: Sequence[Subject]) -> list[bool]:
        """Each one's words are missing, or fell and have not risen since. Other subjects may use many of them."""
        uses = zip(*self.yardstick.uses([own.anchor for own in subjects]), strict=True)
        return [
            own.is_absent
            if self._precedes(own)
            else not is_present
            or exceeds(usual, now, WORD_RATIO)
            or (own.is_absent and not exceeds(now, usual, WORD_RATIO))
            for own, is_present, (now, usual) in zip(subjects, are_present(subjects, self.words), uses, strict=True)
        ]

    def _candidates(
        self, subjects: list[Subject], found: Sequence[Profile], edited: Collection[str], started: Mapping[int, str]
    ) -> tuple[list[tuple[str, int, float]], list[float], list[float]]:
        """The pairs that may be one subject, the best first; and the nearest on each side, for tonight's first.

        The anchor must always be near, so a key cannot drift away by small steps.
        """
        if not (subjects and found):
            return [], [0.0] * len(found), [0.0] * len(subjects)
        anchors, lasts = [own.anchor for own in subjects], [own.last for own in subjects]
        to_anchor, to_last = (self.words.similarities(found, own) for own in (anchors, lasts))
        near, pairs = Pairs(*(to_anchor > _SHARED_WORDS * self.min_similarity).nonzero()), []
        if len(near.found):
            (anchor, by_anchor), (last, by_last) = (
                self._judge(near, *own, found) for own in ((anchors, to_anchor), (lasts, to_last))
            )
            holds = np.maximum(by_anchor, by_last) >= _TO_EITHER * self.min_similarity
            similarity = to_last[near.earlier, near.found].clip(0, 1)
            for pair in np.flatnonzero(holds & (anchor >= _TO_ANCHOR * self.min_similarity)).tolist():
                earlier, own = subjects[near.earlier[pair]], int(near.found[pair])
                # Of two keys for much the same subject, the one that people know should go on.
                bonus = _EDITED_BONUS * bool(earlier.label or earlier.labels or earlier.key in edited)
                bonus += _CONTINUED_BONUS * bool(earlier.numbers) + _STARTED_BONUS * (started.get(own) == earlier.key)
                bonus += _AGE_BONUS * min((earlier.last_night - earlier.first_night) / _OLD_NIGHTS, 1)
                pairs.append((-(anchor[pair] + last[pair]) / 2 - bonus, earlier.key, own, float(similarity[pair])))
        nearest, nearest_found = (to_last.max(axis=axis).toarray().ravel().clip(0, 1).tolist() for axis in (0, 1))
        return [pair[1:] for pair in sorted(pairs)], nearest, nearest_found

    def _judge(
        self, near: Pairs, earlier: list[Profile], by_words: csr_array, found: Sequence[Profile]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's likeness, and what is left of it after the turnover of its words."""
        alike = likeness(near, earlier, found, by_words[near.earlier, near.found], self.words, self.meanings)
        changed = turnover(near, earlier, found, self.yardstick)
        return alike, alike - np.minimum(changed, _MOST_TURNOVER)


def new_key(kind: str, ancestry: str, number: int, stems: Sequence[str]) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    content = "\0".join([ancestry, str(number), *stems])
    return kind[0] + hashlib.blake2b(content.encode(), digest_size=8).hexdigest()
