"""Write a file whole or not at all."""

import os
import shutil
import tempfile
from pathlib import Path

from exactorder.errors import InvalidInput


def write_whole(path: str | os.PathLike[str], data: str | bytes) -> None:
    """Write ``data`` beside ``path`` and then rename it, so that a failure leaves any old file as it was."""
    if not isinstance(path, str | os.PathLike):
        raise InvalidInput(f"Give the path of the file to write, not a value of type {type(path).__name__}.")
    content = data.encode() if isinstance(data, str) else data
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # a pipe or a device must not be replaced
            target.write_bytes(content)
        else:
            _replace(Path(os.path.realpath(target)), content)
    except (OSError, ValueError) as error:
        raise InvalidInput(f"Cannot write {path}: {getattr(error, 'strerror', None) or error}.") from error


def _replace(target: Path, content: bytes) -> None:
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as folder:
        draft = Path(folder, "draft")
        draft.write_bytes(content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
