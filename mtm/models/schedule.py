"""When rounds end, and what falls due. It depends on the settings and the data, never on the clock."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple

from mtm.config import Config
from mtm.config.corpus import TranslationSettings
from mtm.config.links import LinkSettings
from mtm.config.model import ContinuitySettings, InferenceSettings, PriorSettings, SamplerSettings
from mtm.config.results import AlignmentSettings
from mtm.pairing.focusing import Annealing

# Token draws that make a round's fixed cost small beside its sampling.
_DRAWS_PER_EXCHANGE = 20_000_000
# A long document's topics hang on rare words, whose few tokens lie in different shards, so stale counts cost it more.
_MOST_STALE_SWEEPS, _MOST_STALE_IF_LONG, _LONG_DOCUMENT = 10, 4, 30
# A single shard has nothing to exchange. Its rounds serve progress and the likelihood trace.
_DRAWS_PER_LONE_ROUND = 500_000_000
_FEWEST_LONE_ROUNDS = 5
_FEWEST_ROUNDS = 3  # the topics' directions move only between rounds
_SETTLED_GAIN = 0.01  # of log likelihood a token, which is 1% of perplexity
_FEWEST_TOPICS = 100  # a sample is never smaller than for so many, or small subjects would be missed
_SWEEPS_PER_SAMPLE = 5  # neighbouring states say much the same


class FitSettings(NamedTuple):
    """The part of the configuration that a fit reads, once the number of topics is known."""

    topics: int
    seed: int
    sweeps: int | None
    priors: PriorSettings
    sampler: SamplerSettings
    links: LinkSettings
    translations: TranslationSettings
    continuity: ContinuitySettings
    alignment: AlignmentSettings
    inference: InferenceSettings

    @classmethod
    def of(cls, config: Config, topics: int) -> "FitSettings":
        return cls(topics, *(getattr(config, name) for name in cls._fields[1:]))


class Pace(NamedTuple):
    """How many sweeps a model needs."""

    sweeps: int  # unless the user has chosen
    warm_share: float  # the most that the warm start takes of them
    fewest_after_warm: int
    settling_sweeps: int  # topics have settled when this many gain next to nothing
    most_warm_sweeps: int = 2**31
    sample_per_topic: int = 2**31  # tokens that are enough for the warm start
    enough_draws: float = math.inf  # of tokens after the warm start. A large corpus teaches as much in fewer sweeps

    def sample_tokens(self, settings: FitSettings) -> int:
        return min(settings.sampler.warm_tokens, self.sample_per_topic * max(settings.topics, _FEWEST_TOPICS))


@dataclass(frozen=True)
class Schedule:
    settings: FitSettings
    pace: Pace
    tokens: int
    documents: int
    shards: int
    shortened_to: int | None = None

    @property
    def sweeps(self) -> int:
        return self.settings.sweeps or self.shortened_to or self._usual_sweeps

    @property
    def _usual_sweeps(self) -> int:
        pace = self.pace
        enough = pace.most_warm_sweeps + max(pace.enough_draws / self.tokens, pace.fewest_after_warm)
        return math.ceil(min(pace.sweeps, enough))

    @property
    def warm_sweeps(self) -> int:
        most = int(self.sweeps * self.pace.warm_share)
        if self.settings.sampler.one_topic_posts:  # so that a run that settles early equals one given as many sweeps
            most = max(most, self.sweeps - self.pace.fewest_after_warm)
        return min(self.settings.sampler.warm_sweeps, self.pace.most_warm_sweeps, most)

    @property
    def round_sweeps(self) -> int:
        if self.settings.sampler.exchange_every:
            return self.settings.sampler.exchange_every
        if self.shards == 1:
            return math.ceil(min(_DRAWS_PER_LONE_ROUND / self.tokens, self.sweeps / _FEWEST_LONE_ROUNDS))
        most = _MOST_STALE_IF_LONG if self.tokens > _LONG_DOCUMENT * self.documents else _MOST_STALE_SWEEPS
        if self._usual_sweeps < self.pace.sweeps:
            most = min(most, math.ceil((self.sweeps - self.warm_sweeps) / _FEWEST_ROUNDS))
        return min(math.ceil(_DRAWS_PER_EXCHANGE * self.shards / self.tokens), most)

    def learns_after(self, sweep: int) -> bool:
        priors = self.settings.priors
        return bool(priors.learn) and sweep % priors.learn_every == 0 and sweep < self.sweeps

    def is_averaged(self, sweep: int) -> bool:
        """Whether the state after this sweep is one of those whose mean is the model."""
        left, sampler = self.sweeps - sweep, self.settings.sampler
        return left % _SWEEPS_PER_SAMPLE == 0 and left <= sampler.average_share * self.sweeps

    def given(self, trace: Sequence[tuple[int, float]]) -> "Schedule":
        """Shortened if the log likelihood per token, after these sweeps, has settled and no length was asked for."""
        (done, latest), window = trace[-1], self.pace.settling_sweeps
        earlier = [likelihood for sweep, likelihood in trace if sweep <= done - window]
        if self.settings.sweeps or self.shortened_to or not earlier or latest - earlier[-1] >= _SETTLED_GAIN:
            return self
        shorter = (replace(self, shortened_to=sweeps) for sweeps in range(done, self.sweeps))
        return next((schedule for schedule in shorter if schedule._course(done) == self._course(done)), self)

    def _course(self, done: int) -> list[tuple[range, list[bool], bool]]:
        """The rounds up to a sweep, with what is averaged in each and whether priors are learned after it."""
        rounds = takewhile(lambda sweeps: sweeps[-1] <= done, self.rounds())
        return [(sweeps, list(map(self.is_averaged, sweeps)), self.learns_after(sweeps[-1])) for sweeps in rounds]

    def round_after(self, sweep: int) -> range:
        return next(self._rounds_from(sweep + 1))

    def rounds(self) -> Iterator[range]:
        """The sweeps of each round, numbered from 1."""
        return self._rounds_from(self.warm_sweeps + 1)

    def _rounds_from(self, first: int) -> Iterator[range]:
        annealing = Annealing(self.settings.links)
        for sweep in range(first, self.sweeps + 1):
            since_warm = sweep - self.warm_sweeps
            update = self.learns_after(sweep) or annealing.is_due(since_warm) or annealing.wants_score(since_warm)
            if update or sweep - first + 1 == self.round_sweeps or sweep == self.sweeps:
                yield range(first, sweep + 1)
                first = sweep + 1
