"""The log on standard error, for people or as JSON Lines."""

import json
import logging
from datetime import UTC, datetime

from mtm.storage import without_credentials

log = logging.getLogger("mtm")


def _message(record: logging.LogRecord) -> str:
    return without_credentials(record.getMessage())


class Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if record.levelno >= logging.ERROR:
            traceback = without_credentials(self.formatException(record.exc_info)) + "\n" if record.exc_info else ""
            return f"{traceback}mtm: error: {_message(record)}"
        kind = "warning: " if record.levelno == logging.WARNING else ""
        return f"{self.formatTime(record, '%H:%M:%S')} {kind}{_message(record)}"


class JsonLines(logging.Formatter):
    """A record's `facts` become keys of its line."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": _message(record),
        }
        traceback = {"traceback": without_credentials(self.formatException(record.exc_info))} if record.exc_info else {}
        return json.dumps(line | getattr(record, "facts", {}) | traceback)


def log_to_stderr(as_json: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines() if as_json else Text())
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)
