"""Starting Spark, from `mtm` or under `spark-submit`, or connecting to it."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pyspark
from pyspark.errors import PySparkValueError
from pyspark.sql import SparkSession

from mtm.engine.spark.java import require_java
from mtm.errors import UserError

_LOCAL = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.sql.shuffle.partitions": "16",
}
_CONNECT_MODE = "SPARK_CONNECT_MODE_ENABLED"
_SMALL_INPUT = 2**26
_LOG_SETTINGS = Path(__file__).with_name("log4j2.properties")


@contextmanager
def spark_session(name: str, master: str | None = None, input_bytes: int = 0) -> Iterator[SparkSession]:
    """The running session if there is one, or a new one that is stopped at the end."""
    if running := SparkSession.getActiveSession():
        yield running
        return
    with ExitStack() as stack:
        if _CONNECT_MODE not in os.environ:  # PySpark sets it for good, and no classic session could follow
            stack.callback(os.environ.pop, _CONNECT_MODE, None)
        spark = _connect(url) if (url := _connect_url(master)) else _start(name, master, input_bytes)
        stack.callback(_stop, spark)
        yield spark


def _stop(spark: SparkSession) -> None:
    with suppress(Exception):  # a lost JVM cannot be stopped, and the error that it caused says more
        spark.stop()


def _connect_url(master: str | None) -> str | None:
    if master:
        return master if master.startswith("sc://") else None
    # spark-submit --remote leaves the address in one place or the other, according to spark.api.mode.
    return os.environ.get("SPARK_REMOTE") or _submitted_settings().get("spark.remote")


def _connect(url: str) -> SparkSession:
    try:
        return SparkSession.builder.remote(url).getOrCreate()
    except ImportError as error:
        raise UserError(f"Spark Connect's client is not installed ({error}): pip install 'pyspark[connect]'") from None
    except PySparkValueError as error:  # its own message may repeat a token
        raise UserError("Spark Connect's address is malformed: write it as sc://HOST:PORT/;KEY=VALUE") from error


def _start(name: str, master: str | None, input_bytes: int) -> SparkSession:
    settings = {"spark.ui.showConsoleProgress": "false"}
    if _has_submitted_jvm():  # its settings win
        settings["spark.log.level"] = "ERROR"
        settings = {key: value for key, value in settings.items() if key not in _submitted_settings()}
    else:
        master = master or "local[*]"
        settings |= _own_jvm(master.startswith("local"), input_bytes)
    builder = SparkSession.builder.appName(name).config(map=dict(settings))
    return (builder.master(master) if master else builder).getOrCreate()


def _has_submitted_jvm() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def _submitted_settings() -> dict[str, str]:
    if not _has_submitted_jvm():
        return {}
    pyspark.SparkContext._ensure_initialized()
    return dict(pyspark.SparkConf().getAll())


def _own_jvm(is_local: bool, input_bytes: int) -> dict[str, str]:
    require_java()
    options = [f"-Dlog4j2.configurationFile={_LOG_SETTINGS.as_uri()}"]
    if input_bytes < _SMALL_INPUT:  # the optimising compiler would take more of the cores than it saves
        # That also shrinks the room for compiled code, which a long session needs.
        options += ["-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=256m"]
    settings = {"spark.driver.extraJavaOptions": shlex.join(options)}
    if is_local:
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        # The one JVM is the executor too. This is a ceiling: the heap grows only as needed.
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        settings |= _LOCAL | {"spark.driver.memory": f"{min(max(memory // 2**32, 1), 16)}g"}
        # From Spark 4 this halves the cost of a task. The path of a socket must be short.
        settings |= {"spark.python.unix.domain.socket.enabled": "true", "spark.python.unix.domain.socket.dir": "/tmp"}
        settings["spark.python.daemon.module"] = "mtm.spark.daemon"
    return settings
