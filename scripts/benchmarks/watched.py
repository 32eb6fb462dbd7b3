"""Running the mtm command while its log, memory and disk are watched."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import psutil

_MEGABYTE = 2**20


@dataclass
class Watched:
    output: Path
    seconds: float = 0
    lines: list[dict[str, Any]] = field(default_factory=list)
    samples: list[dict[str, float]] = field(default_factory=list)  # the last sweep logged, and megabytes

    @property
    def manifest(self) -> dict[str, Any]:
        return json.loads((self.output / "run.json").read_bytes())

    @property
    def sweeps(self) -> list[tuple[int, float]]:
        """Each sweep that was logged, and when."""
        logged = (line for line in self.lines if "sweep" in line)
        return [(line["sweep"], datetime.fromisoformat(line["time"]).timestamp()) for line in logged]

    def peak(self, name: str) -> int:
        return round(max(sample.get(f"{name} at most", sample[name]) for sample in self.samples))


def watch(
    flags: Sequence[Any],
    output: Path,
    stop_at: Callable[[Watched], Any] = lambda _: False,
    checkout: Path | None = None,
) -> Watched:
    """The JVM's heap is 2 GB. After each line of the log, the driver is killed if `stop_at` says so."""
    command = [sys.executable, "-m", "mtm", *map(str, flags), "--output", str(output), "--log-format", "json"]
    environment = os.environ | {"PYSPARK_SUBMIT_ARGS": "--driver-memory 2g pyspark-shell"}
    environment["PYTHONPATH"] = str(checkout or Path(__file__).resolve().parents[2])
    watched, started, noise = Watched(output), time.perf_counter(), ""
    with subprocess.Popen(
        command, cwd=output.parent, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as driver:
        threading.Thread(target=_sample, args=(driver, watched), daemon=True).start()
        for line in driver.stderr:
            noise += line.decode()
            if line.startswith(b"{"):
                watched.lines.append(json.loads(line))
                if stop_at(watched):
                    driver.kill()
    if driver.returncode > 0:
        raise SystemExit(noise)
    watched.seconds = time.perf_counter() - started
    return watched


def _high_water_mark(process: psutil.Process) -> int:
    """Linux's record of the most resident memory, which also holds the peaks between two samples."""
    kilobytes = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(kilobytes[1]) * 1024 if kilobytes else 0


def _sample(driver: subprocess.Popen, watched: Watched) -> None:
    process = psutil.Process(driver.pid)
    while driver.returncode is None:
        started = time.perf_counter()
        with suppress(psutil.Error, OSError, ValueError):  # a process or a file went away meanwhile
            jvm, *workers = process.children(recursive=True)
            files = [(file.name, file.stat().st_size) for file in watched.output.rglob("*")]
            sizes = {
                "driver": process.memory_info().rss,
                "jvm": jvm.memory_info().rss,
                "worker": max((worker.memory_info().rss for worker in workers), default=0),
                "driver at most": _high_water_mark(process),
                "jvm at most": _high_water_mark(jvm),
                "worker at most": max(map(_high_water_mark, workers), default=0),
                "disk": sum(size for _, size in files),
                "global counts": max((size for name, size in files if name == "counts"), default=0),
            }
            sweep = max((sweep for sweep, _ in watched.sweeps), default=0)
            watched.samples.append({"sweep": sweep} | {name: size / _MEGABYTE for name, size in sizes.items()})
        time.sleep(max(1, 50 * (time.perf_counter() - started)))  # a large run has many files to weigh
