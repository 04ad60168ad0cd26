"""A bare repository, seen as a fresh clone of it would be."""

import errno
import os
import stat
import subprocess
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path

from agent_enforce.world.files import LARGEST_FILE
from agent_enforce.world.git import GitError, for_untrusted, git, git_command, records
from agent_enforce.world.listing import Listing
from agent_enforce.world.remotes import read_remotes
from agent_enforce.world.repository import Repository, Standing

_FOLDER = stat.S_IFDIR | 0o755
_SUBMODULE = 0o160000
_MOST_LINKS = 40  # as the kernel has it


class Mirror(Repository):
    """Its own `Files` too: those of HEAD, as if they lay in the mirror's folder."""

    is_git = True

    def __init__(self, root: Path, env: Mapping[str, str], *, plain_user: bool = False) -> None:
        super().__init__(root)
        # So that a policy's `path: work/shop` finds work/shop.git.
        self.main_root = root.with_name(root.name.removesuffix(".git") or root.name)
        self._env = for_untrusted(root, env) | {"GIT_DIR": str(root)}
        self._only_config = root / "config" if plain_user else None
        self._reader: subprocess.Popen[bytes] | None = None
        self._blobs: dict[str, bytes] = {}
        self._entries = dict(record.split("\t", 1)[::-1] for record in self._list_tree())
        self._listing = Listing.of(self._entries)

    def close(self) -> None:
        if self._reader:
            with self._reader:
                self._reader.kill()
            self._reader = None

    def contains(self, real_path: Path) -> bool:
        return real_path.is_relative_to(self.root)

    def standing(self, path: Path) -> Standing:
        return Standing.TRACKED if self.is_tracked(path) else Standing.UNTRACKED

    def is_tracked(self, path: Path) -> bool:
        name = self._name(path)
        return name is not None and self._listing.holds(name)

    def matching(self, patterns: Collection[str], *, untracked: bool) -> list[str]:
        return self._listing.matching(patterns)

    def remotes(self) -> list[str]:
        return self._remotes

    def read(self, path: Path) -> bytes | None:
        name = self._name(self.resolve(path))
        mode = self._mode(name)
        if name is None or not mode:
            return None
        if stat.S_ISLNK(mode):
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
        if not stat.S_ISREG(mode):
            raise OSError(errno.EINVAL, "not a regular file")
        return self._blob(name)

    def stat(self, path: Path) -> os.stat_result | None:
        name = self._name(self.resolve(path))
        mode = self._mode(name)
        if name is None or not mode or stat.S_ISLNK(mode):
            return None
        try:
            size = len(self._blob(name)) if stat.S_ISREG(mode) else 0
        except OSError:
            size = LARGEST_FILE + 1
        return os.stat_result((mode, 0, 0, 1, 0, 0, size, 0, 0, 0))

    def names(self, folder: Path) -> list[str]:
        name = self._name(self.resolve(folder))
        if name is None:
            return []
        depth = name.count("/") + 1 if name else 0
        return sorted({each.split("/")[depth] for each in self._listing.under(name)})

    def resolve(self, path: Path) -> Path:
        if ".." not in path.parts and not self._has_links:
            return path
        reached, ahead, links = Path(path.anchor), list(path.parts[:0:-1]), 0
        while ahead:
            part = ahead.pop()
            if links and part in ("", ".", "..") and self._mode(self._name(reached)) != _FOLDER:
                return reached / "nothing"  # the kernel passes through real folders only
            reached = reached.parent if part == ".." else reached / part
            name = self._name(reached)
            if links and name is None:
                return reached  # where it goes from here depends on where the clone is
            if name and stat.S_ISLNK(self._mode(name)):
                if (links := links + 1) > _MOST_LINKS:
                    return reached
                target = os.fsdecode(self._blob(name))
                if target.startswith("/"):
                    return Path(path.anchor)
                ahead += reversed(target.split("/"))
                reached = reached.parent
        return reached

    def obstacle(self, path: Path) -> str | None:
        return "it is in a bare repository"

    @cached_property
    def _remotes(self) -> list[str]:
        return read_remotes(self.root, self._env, self._only_config)

    @cached_property
    def _has_links(self) -> bool:
        return any(entry.startswith("12") for entry in self._entries.values())

    def _name(self, path: Path) -> str | None:
        parts, top = path.parts, self.root.parts
        return "/".join(parts[len(top) :]) if parts[: len(top)] == top else None

    def _mode(self, name: str | None) -> int:
        """0 if there is no such thing."""
        if name in self._entries:
            mode = int(self._entries[name][:6], 8)
            return _FOLDER if mode == _SUBMODULE else mode
        return _FOLDER if name in ("", ".git") or (name and self._listing.holds(name)) else 0

    def _list_tree(self) -> list[str]:
        try:
            return records(git(self.root, "ls-tree", "-r", "-z", "HEAD", env=self._env))
        except GitError as error:
            if git(self.root, "for-each-ref", "--count=1", env=self._env):
                raise GitError(f"HEAD, the default branch, cannot be read ({error})") from None
            return []  # nothing was ever pushed

    def _blob(self, name: str) -> bytes:
        if name not in self._blobs:
            self._blobs[name] = self._fetch_blob(name)
        return self._blobs[name]

    def _fetch_blob(self, name: str) -> bytes:
        if self._reader is None:
            self._reader = subprocess.Popen(
                git_command(self.root, "cat-file", "--batch"),
                env=self._env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        asks, answers = self._reader.stdin, self._reader.stdout
        assert asks
        assert answers
        os.write(asks.fileno(), f"{self._entries[name].split()[2]}\n".encode())
        header = answers.readline().split()
        if header[1:2] == [b"blob"]:
            size = int(header[2])
            if size > LARGEST_FILE:
                self.close()
                raise OSError(errno.EFBIG, f"larger than {LARGEST_FILE >> 20} MiB")
            if len(content := answers.read(size + 1)) > size:
                return content[:size]
        raise GitError(f"git does not have {name}: the mirror is partial or damaged")
