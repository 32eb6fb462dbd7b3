"""Errors that are shown to users as one line."""

import re


class UserError(Exception):
    """A mistake in the input or the settings. The message names the cause and the mend."""


class Busy(Exception):
    """Another job has the output. The same command may work later."""


def mistake_in(error: BaseException) -> str | None:
    """The message, if the error is a UserError of the driver's or a task's. Spark hands back the latter as text."""
    if isinstance(error, UserError):
        return str(error)
    in_task = re.search(r"^mtm\.errors\.UserError: (.*)", str(error), re.MULTILINE)
    return in_task[1] if in_task else None
