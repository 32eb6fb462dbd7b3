"""The log on standard error, for people or as JSON Lines."""

import json
import logging
from datetime import UTC, datetime

log = logging.getLogger("mtm")


class Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if record.levelno >= logging.ERROR:
            traceback = self.formatException(record.exc_info) + "\n" if record.exc_info else ""
            return f"{traceback}mtm: error: {record.getMessage()}"
        kind = "warning: " if record.levelno == logging.WARNING else ""
        return f"{self.formatTime(record, '%H:%M:%S')} {kind}{record.getMessage()}"


class JsonLines(logging.Formatter):
    """A record's `facts` become keys of its line."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
        }
        traceback = {"traceback": self.formatException(record.exc_info)} if record.exc_info else {}
        return json.dumps(line | getattr(record, "facts", {}) | traceback)


def log_to_stderr(as_json: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines() if as_json else Text())
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)
