"""Sampling ends early when the likelihood has settled, unless a number of sweeps was asked for."""

import pytest

from mtm.config import resolve_config
from mtm.models.dmm.model import POST_PACE
from mtm.models.lda.model import Lda
from mtm.models.schedule import FitSettings, Schedule
from tests.drawn import drawn_posts
from tests.planted import write_posts
from tests.running import manifest, succeed, theta_bytes


def sweeps_of(likelihood, mostly_posts, **settings):
    pace, tokens = (POST_PACE, 10**6) if mostly_posts else (Lda.pace, 10**7)
    schedule, trace = Schedule(FitSettings.of(resolve_config(settings), 5), pace, tokens, tokens // 10, 8), []
    done = schedule.warm_sweeps
    while done < schedule.sweeps:
        done = schedule.round_after(done)[-1]
        trace.append((done, likelihood(done)))
        schedule = schedule.given(trace)
    return done


@pytest.mark.parametrize(
    "likelihood, mostly_posts, expected",
    [
        (lambda sweep: -8, True, 60),  # averaging begins before two rounds can be compared
        (lambda sweep: sweep / 900, True, 60),
        (lambda sweep: -8, False, 300),
        (lambda sweep: min(sweep, 200) / 100, False, 411),  # it settles by 250, and the last 40% start at 251
        (lambda sweep: min(sweep, 300) / 100, False, 495),  # averaging began at 300
    ],
)
def test_the_run_ends_once_the_likelihood_is_flat_and_the_average_is_taken(likelihood, mostly_posts, expected):
    assert sweeps_of(likelihood, mostly_posts) == expected


def test_given_sweeps_and_other_models_run_to_the_end():
    assert sweeps_of(lambda sweep: -8, True, sweeps=160) == 160
    assert sweeps_of(lambda sweep: -8, False, model="joint") == 500


def test_a_settled_run_records_the_sweeps_that_repeat_it(tmp_path):
    flags = [*write_posts(tmp_path, drawn_posts(60, 200, 3)), "--topics", 3, "--shards", 2]
    succeed("train", *flags, "--output", tmp_path / "settled")
    sweeps = manifest(tmp_path / "settled")["config"]["sweeps"]
    assert sweeps == manifest(tmp_path / "settled")["likelihood"][-1]["sweep"] < Lda.pace.sweeps
    succeed("train", *flags, "--sweeps", sweeps, "--output", tmp_path / "given")
    assert [manifest(tmp_path / name)["stopped_early"] for name in ("settled", "given")] == [True, False]
    assert theta_bytes(tmp_path / "settled") == theta_bytes(tmp_path / "given")
