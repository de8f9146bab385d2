"""Errors that are the user's to read. Each message names the thing at fault and the next step."""


class ReelsiftError(Exception):
    """The work failed and nothing was published (exit status 1)."""


class InputError(ReelsiftError):
    """Wrong usage or input (exit status 2)."""
