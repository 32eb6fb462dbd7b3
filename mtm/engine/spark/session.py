"""Starting Spark, from `mtm` or under `spark-submit`."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from mtm.engine.spark.java import require_java

_LOCAL = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.sql.shuffle.partitions": "16",
}
_SMALL_INPUT = 2**26
_LOG_SETTINGS = Path(__file__).with_name("log4j2.properties")


@contextmanager
def spark_session(name: str, master: str | None = None, input_bytes: int = 0) -> Iterator[SparkSession]:
    """The running session if there is one, or a new one that is stopped at the end."""
    if running := SparkSession.getActiveSession():
        yield running
        return
    settings = {"spark.ui.showConsoleProgress": "false"}
    if "PYSPARK_GATEWAY_PORT" in os.environ:  # spark-submit has started the JVM, and its settings win
        SparkContext._ensure_initialized()
        settings["spark.log.level"] = "ERROR"
        settings = {key: value for key, value in settings.items() if not SparkConf().contains(key)}
    else:
        master = master or "local[*]"
        settings |= _own_jvm(master.startswith("local"), input_bytes)
    builder = SparkSession.builder.appName(name).config(map=dict(settings))
    spark = (builder.master(master) if master else builder).getOrCreate()
    try:
        yield spark
    finally:
        with suppress(Exception):  # a lost JVM cannot be stopped, and the error that it caused says more
            spark.stop()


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
