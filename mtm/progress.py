"""Progress on standard error, and the time that each stage took."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from mtm.logs import JsonLines, log

_SECONDS_BETWEEN_LINES = 5


class Progress:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.warnings: list[str] = []

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        log.info("%s ...", name, extra={"facts": {"stage": name}})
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
        log.warning("%s", message)


@contextmanager
def sweep_meter(done: int, total: int, tokens: int) -> Iterator[Callable[[int, float], None]]:
    """Yields a function to call with the sweeps done and the likelihood: a bar on a terminal, lines in a log."""
    started = last_line = time.perf_counter()
    as_json = any(isinstance(handler.formatter, JsonLines) for handler in log.handlers)
    on_terminal = sys.stderr.isatty() and log.isEnabledFor(logging.INFO) and not as_json
    layout = "{desc} {bar} left {remaining}"
    with tqdm(total=total, initial=done, disable=not on_terminal, leave=False, bar_format=layout) as bar:

        def update(sweep: int, likelihood: float) -> None:
            nonlocal last_line
            now = time.perf_counter()
            rate = (sweep - done) / (now - started)
            state = f"sweep {sweep}/{total}, {rate * tokens / 1e6:.3g}M tokens/s, log likelihood {likelihood:.4f}"
            bar.set_description_str(state, refresh=False)
            bar.update(sweep - bar.n)
            if not on_terminal and (now - last_line >= _SECONDS_BETWEEN_LINES or sweep == total):
                facts = {"stage": "sample", "sweep": sweep, "sweeps": total, "log_likelihood": likelihood}
                log.info("%s, %s left", state, tqdm.format_interval((total - sweep) / rate), extra={"facts": facts})
                last_line = now

        yield update
