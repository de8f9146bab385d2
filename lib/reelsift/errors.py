"""Errors that are the user's to read. Each message names the thing at fault and the next step."""

from collections.abc import Iterator
from contextlib import contextmanager


class ReelsiftError(Exception):
    """The work failed (exit status 1). A long ingestion keeps the rounds that it published."""


class InputError(ReelsiftError):
    """Wrong usage or input (exit status 2)."""


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around the imports of an extra, to say how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs {error.name}; in reelsift's folder, run: pip install '.[{extra}]'"
        ) from error
