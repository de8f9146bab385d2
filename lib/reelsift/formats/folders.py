"""The files in a user's folder, without those that operating systems leave there."""

from collections.abc import Iterator
from pathlib import Path

from reelsift.errors import InputError


def visible(folder: Path) -> list[Path]:
    try:
        return sorted(p for p in folder.iterdir() if not p.name.startswith((".", "__MACOSX")))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from error


def files_below(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Links are followed, unless they lead in a circle."""
    if (real := folder.resolve()) not in above:
        for child in visible(folder):
            yield from files_below(child, (*above, real)) if child.is_dir() else [child]
