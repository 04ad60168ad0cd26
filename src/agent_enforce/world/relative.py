"""Whether a path is in a folder, which judging asks hundreds of times."""

import os
from pathlib import Path


def relative_name(path: Path, folder: Path) -> str | None:
    """With forward slashes, or None if it is outside. Many times quicker than pathlib's way."""
    depth = len(folder.parts)
    inside = path.parts[:depth] == folder.parts or (os.name == "nt" and path.is_relative_to(folder))
    return "/".join(path.parts[depth:]) or "." if inside else None
