"""Asking an installed program for its version."""

from functools import cache
from pathlib import Path

Environment = tuple[tuple[str, str], ...]


@cache
def ask_version(program: Path, env: Environment) -> str | None:
    """In an empty folder, so that it loads no repository's settings or plugins."""
    import subprocess
    from tempfile import TemporaryDirectory

    try:
        with TemporaryDirectory() as folder:
            done = subprocess.run(
                [program, "--version"],
                cwd=folder,
                env=dict(env),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=20,
                check=True,
            )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace")
