"""PySpark's worker daemon, for a JVM that mtm starts.

Over Unix sockets, each idle worker that Spark hangs up on would print a traceback into the user's log.
"""

from typing import Any

from pyspark import daemon

_serve = daemon.worker


def _serve_quietly(*arguments: Any) -> int:
    try:
        return _serve(*arguments)
    except BrokenPipeError:
        return 1


if __name__ == "__main__":
    daemon.worker = _serve_quietly  # type: ignore[assignment]
    daemon.manager()
