"""Errors that are shown to users as one line."""


class UserError(Exception):
    """A mistake in the input or the settings. The message names the cause and the mend."""
