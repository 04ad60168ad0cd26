"""Whether a path is in a folder, which judging asks hundreds of times."""

import os
from pathlib import Path


def relative_name(path: Path, folder: Path) -> str | None:
    """With forward slashes, or None if it is outside. Many times quicker than pathlib's way."""
    parts, top = path.parts, folder.parts
    inside = parts[: len(top)] == top or (os.name == "nt" and path.is_relative_to(folder))
    return "/".join(parts[len(top) :]) or "." if inside else None
