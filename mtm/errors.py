"""Errors that are shown to users as one line."""

import errno
import re


class UserError(Exception):
    """A mistake in the input or the settings. The message names the cause and the mend."""


class NoRoom(UserError):
    """The job would not fit in memory here. It may elsewhere, so the work of an earlier attempt is kept."""


class Busy(Exception):
    """Another job has the output. The same command may work later."""


def may_pass(error: BaseException | None) -> bool:
    """Whether storage failed in a way that a retry may get past. Object stores' errors have no number."""
    passing = (None, errno.EIO, errno.ETIMEDOUT, errno.ESTALE, errno.ENOSPC, errno.EDQUOT)
    return isinstance(error, OSError) and error.errno in passing and not isinstance(error, FileNotFoundError)


def mistake_in(error: BaseException) -> str | None:
    """The message, if the error is a UserError of the driver's or a task's. Spark hands back the latter as text."""
    if isinstance(error, UserError):
        return str(error)
    in_task = re.search(r"^mtm\.errors\.UserError: (.*)", str(error), re.MULTILINE)
    return in_task[1] if in_task else None
