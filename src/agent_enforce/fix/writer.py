"""The one place where a user's file is replaced: wholly, or not at all."""

import contextlib
import os
import stat
import sys
from collections.abc import Iterator
from glob import escape
from pathlib import Path

from agent_enforce.errors import EnforceError
from agent_enforce.fix.draft import RefusedError
from agent_enforce.world.files import Disk


def replace_file(path: Path, old: bytes | None, new: bytes | None, *, private: bool) -> None:
    """Swap `old` for `new` at a resolved path; None is no file. A new file may be `private`."""
    temporary = path.with_name(f".{path.name}.enforce-{os.urandom(4).hex()}.tmp")
    try:
        if new is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            _write(temporary, new, None if old is None else Disk().stat(path), private)
        # As late as can be: a running agent may save the same file, and takes no lock of ours.
        if Disk().read(path) != old:
            raise RefusedError("it changed since it was read")
        if new is None:
            path.unlink()
        else:
            os.replace(temporary, path)
    except OSError as error:
        raise RefusedError(str(error.strerror).lower()) from None
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
    # A killed run leaves its copy behind, which may hold secrets and could get committed.
    for leftover in path.parent.glob(f".{escape(path.name)}.enforce-*.tmp"):
        with contextlib.suppress(OSError):
            leftover.unlink()


@contextlib.contextmanager
def one_at_a_time(folder: Path) -> Iterator[None]:
    """Keep this user's other runs from writing meanwhile. The lock ends with the process."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / "lock").open("ab")
    except OSError as error:
        problem = f"nothing was changed, since {folder} cannot be written: {error.strerror}"
        raise EnforceError(f"{problem}; set XDG_STATE_HOME to a writable folder") from None
    with lock:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(lock.fileno(), msvcrt.LK_LOCK, 1)
        else:
            import fcntl

            fcntl.lockf(lock, fcntl.LOCK_EX)
        yield


def _write(path: Path, content: bytes, like: os.stat_result | None, private: bool) -> None:
    mode = 0o600 if like or private else 0o666
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if like:
        made = path.stat()
        if (made.st_uid, made.st_gid) != (like.st_uid, like.st_gid):
            os.chown(path, like.st_uid, like.st_gid)
        path.chmod(stat.S_IMODE(like.st_mode))
