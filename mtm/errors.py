"""Errors that are shown to users as one line."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager

_PASSING_NUMBERS = (
    *(errno.EIO, errno.ETIMEDOUT, errno.ESTALE, errno.ENOSPC, errno.EDQUOT, errno.EAGAIN, errno.EMFILE, errno.ENFILE),
    *(errno.ECONNABORTED, errno.ECONNREFUSED, errno.ECONNRESET, errno.ENOTCONN),
    *(errno.EHOSTDOWN, errno.EHOSTUNREACH, errno.ENETDOWN, errno.ENETUNREACH),
)
# Most of Arrow's errors have no number. These are the ones among them that a retry would meet again.
_LASTING_MESSAGES = re.compile(
    "is a directory|Not a regular file|Unable to load lib|Bucket '.*' not found|NO_SUCH_BUCKET|ACCESS_DENIED"
    "|AuthenticationFailed|Authorization(Failure|PermissionMismatch)"
)


class UserError(Exception):
    """A mistake in the input or the settings. The message names the cause and the fix."""


class NoRoom(UserError):
    """The job would not fit in memory here. It may elsewhere, so the work of an earlier attempt is kept."""


class Busy(Exception):
    """Another job has the output. The same command may work later."""


class StorageFault(OSError):
    """The storage failed in a way that may pass. It says nothing about the file's content, so it is never a reject."""


def may_pass(error: BaseException | None) -> bool:
    """Whether storage failed in a way that a retry may get past."""
    if not isinstance(error, OSError) or isinstance(error, FileNotFoundError | PermissionError | IsADirectoryError):
        return False
    return error.errno in _PASSING_NUMBERS if error.errno else not _LASTING_MESSAGES.search(str(error))


@contextmanager
def reading(what: object, fix: str = "check the path and its permissions", verb: str = "read") -> Iterator[None]:
    """Turns a storage error into a StorageFault if it may pass, and else into a UserError that has it as its cause."""
    try:
        yield
    except StorageFault:
        raise
    except OSError as error:
        if may_pass(error):
            raise StorageFault(f"cannot {verb} {what}: {error}") from error
        raise UserError(f"cannot {verb} {what}: {error}; {fix}") from error


def mistake_in(error: BaseException) -> str | None:
    """The message, if the error is a UserError of the driver's or a task's. Spark hands back the latter as text."""
    if isinstance(error, UserError):
        return str(error)
    in_task = re.search(r"^mtm\.errors\.UserError: (.*)", str(error), re.MULTILINE)
    return in_task[1] if in_task else None
