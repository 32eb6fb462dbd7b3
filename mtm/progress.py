"""Progress on standard error, and the time that each stage took."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar

from tqdm import tqdm

from mtm.logs import JsonLines, log

_SECONDS_BETWEEN_LINES = 5
_SWEEP_LAYOUT, _STAGE_LAYOUT = "{desc} {bar} left {remaining}", "{desc}"
_job_bar: ContextVar[tqdm | None] = ContextVar("job_bar", default=None)


class Progress:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.warnings: list[str] = []

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        log.info("%s ...", name, extra={"facts": {"stage": name}})
        if (bar := _job_bar.get()) is not None:
            bar.bar_format = _STAGE_LAYOUT
            bar.set_description_str(f"{name} ...")
        with self.timed(name):
            yield
        seconds = self.seconds[name]
        log.info("%s took %.1f s", name, seconds, extra={"facts": {"stage": name, "seconds": seconds}})

    @contextmanager
    def timed(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[name] = round(self.seconds.get(name, 0) + time.perf_counter() - started, 3)

    def warn(self, message: str) -> None:
        """Warnings are also kept for `run.json`, since nobody reads the log of a job that succeeded."""
        self.warnings.append(message)
        with nullcontext() if _job_bar.get() is None else tqdm.external_write_mode(sys.stderr):
            log.warning("%s", message)


@contextmanager
def job_bar() -> Iterator[None]:
    """For callers that have no log: in a terminal or a notebook, one line shows the stage, and a bar while sampling.

    It is text, since widgets need an extension that many notebooks lack.
    """
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not (sys.stderr.isatty() or hasattr(shell, "kernel")):
        yield
        return
    with tqdm(leave=False, bar_format=_STAGE_LAYOUT) as bar:
        token = _job_bar.set(bar)
        try:
            yield
        finally:
            _job_bar.reset(token)


@contextmanager
def _sweep_bar(done: int, total: int) -> Iterator[tqdm]:
    if (bar := _job_bar.get()) is not None:
        bar.reset(total)
        bar.bar_format = _SWEEP_LAYOUT
        yield bar
        return
    as_json = any(isinstance(handler.formatter, JsonLines) for handler in log.handlers)
    shown = sys.stderr.isatty() and log.isEnabledFor(logging.INFO) and not as_json
    with tqdm(total=total, initial=done, disable=not shown, leave=False, bar_format=_SWEEP_LAYOUT) as bar:
        yield bar


@contextmanager
def sweep_meter(done: int, total: int, tokens: int) -> Iterator[Callable[[int, int, float], None]]:
    """Yields a function of the sweeps done, those due and the likelihood: a bar on a terminal, lines in a log."""
    started = last_line = time.perf_counter()
    with _sweep_bar(done, total) as bar:
        bar.set_description_str(f"sweep {done}/{total}")

        def update(sweep: int, total: int, likelihood: float) -> None:
            nonlocal last_line
            now = time.perf_counter()
            rate = (sweep - done) / (now - started)
            state = f"sweep {sweep}/{total}, {rate * tokens / 1e6:.3g}M tokens/s, log likelihood {likelihood:.4f}"
            bar.set_description_str(state, refresh=False)
            bar.total = total
            bar.update(sweep - bar.n)
            if bar.disable and (now - last_line >= _SECONDS_BETWEEN_LINES or sweep == total):
                facts = {"stage": "sample", "sweep": sweep, "sweeps": total, "log_likelihood": likelihood}
                log.info("%s, %s left", state, tqdm.format_interval((total - sweep) / rate), extra={"facts": facts})
                last_line = now

        yield update
