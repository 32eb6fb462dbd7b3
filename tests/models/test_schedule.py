import pytest

from mtm.config import Config, resolve_config
from mtm.models.dmm.model import POST_PACE
from mtm.models.lda.model import Lda
from mtm.models.schedule import FitSettings, Schedule


@pytest.mark.parametrize(
    "tokens, documents, shards, sweeps",
    [(10**6, 10**5, 16, 10), (10**6, 10**4, 16, 4), (10**9, 10**8, 64, 2), (10**6, 10**4, 1, 100)],
)
def test_shards_exchange_counts_sooner_when_documents_are_long_or_shards_large(tokens, documents, shards, sweeps):
    rounds = list(Schedule(FitSettings.of(Config(), 5), Lda.pace, tokens, documents, shards).rounds())
    assert max(map(len, rounds)) == sweeps
    assert [sweep for sweeps in rounds for sweep in sweeps] == list(range(101, 501))


@pytest.mark.parametrize(
    "tokens, shards, rounds",
    [(10**6, 16, [10] * 4), (4 * 10**6, 2, [6] * 3), (10**7, 4, [3] * 3), (10**10, 512, [2] * 4 + [1])],
)
def test_many_posts_get_fewer_sweeps_in_at_least_three_rounds(tokens, shards, rounds):
    schedule = Schedule(FitSettings.of(resolve_config({}), 5), POST_PACE, tokens, tokens // 8, shards)
    assert (schedule.warm_sweeps, list(map(len, schedule.rounds()))) == (20, rounds)
    assert (
        Schedule(FitSettings.of(resolve_config({"sweeps": 60}), 5), POST_PACE, tokens, tokens // 8, shards).sweeps == 60
    )
