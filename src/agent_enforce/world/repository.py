"""The repository under judgement, and what git knows about its files."""

import os
from collections.abc import Collection, Mapping
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from agent_enforce.world.git import git, records, scrubbed


class Standing(Enum):
    TRACKED = auto()
    UNTRACKED = auto()
    IGNORED = auto()


class Repository:
    """A plain folder, whose files are taken as they are. Subclasses ask git."""

    is_git = False

    def __init__(self, root: Path) -> None:
        self.root = root
        self.main_root = root
        """The main checkout, when `root` is a linked worktree."""
        self.exclude_file: Path | None = None

    def contains(self, real_path: Path) -> bool:
        """Whether a resolved path is among the work tree's files, rather than git's or outside."""
        top = self.top_of(real_path)
        return real_path.is_relative_to(top) and ".git" not in real_path.relative_to(top).parts

    def top_of(self, real_path: Path) -> Path:
        return self.root if real_path.is_relative_to(self.root) else self.main_root

    def standing(self, path: Path) -> Standing:
        return Standing.UNTRACKED

    def matching(self, patterns: Collection[str], *, untracked: bool) -> list[str]:
        """Files, relative to the root, by git pathspecs, in which `*` matches `/` too."""
        return []

    def remotes(self) -> list[str]:
        """The remotes' URLs, `origin` first."""
        return []

    def deleted(self) -> list[str]:
        """What the commit being made would remove, relative to the root."""
        return []


class Checkout(Repository):
    is_git = True

    def __init__(self, root: Path, env: Mapping[str, str]) -> None:
        super().__init__(root)
        self._env = {**scrubbed(env), "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
        self._standings: dict[Path, Standing] = {}
        git_dir = _pointed_at(root / ".git", "gitdir: ") or root / ".git"
        common = _pointed_at(git_dir / "commondir") or git_dir
        # git's own link back proves that this is a worktree of that repository.
        if common.name == ".git" and _pointed_at(git_dir / "gitdir") == root / ".git":
            self.main_root = common.parent
        self.exclude_file = common / "info" / "exclude"
        # `git commit -a` stages into an index of its own, which it names to the hook.
        if (index := env.get("GIT_INDEX_FILE")) and (root / index).resolve().parent == git_dir:
            self._env["GIT_INDEX_FILE"] = index

    def standing(self, path: Path) -> Standing:
        if path not in self._standings:
            self._standings[path] = self._ask_standing(path)
        return self._standings[path]

    def _ask_standing(self, path: Path) -> Standing:
        top = self.top_of(path)
        name = path.relative_to(top).as_posix()
        if top == self.root and any(f"{each}/".startswith(f"{name}/") for each in self._near(name)):
            return Standing.TRACKED
        # 128 is a path inside a submodule, which no ignore rule of this repository reaches.
        ignored = self._git("-C", str(top), "check-ignore", "--", f"./{name}", accept=(0, 1, 128))
        return Standing.IGNORED if ignored else Standing.UNTRACKED

    def _near(self, name: str) -> list[str]:
        """Tracked files, among them all at or under `name`."""
        if name.startswith(".") or ("." in name and "/" not in name):
            return self._tracked_at_top
        return records(self._git("ls-files", "-z", "--", f":(literal){name}"))

    @cached_property
    def _tracked_at_top(self) -> list[str]:
        """Nearly all settings are among these, so one question to git serves every tool."""
        return records(self._git("ls-files", "-z", "--", ".*", ":(glob)*.*"))

    def matching(self, patterns: Collection[str], *, untracked: bool) -> list[str]:
        others = ("--others", "--exclude-standard") if untracked else ()
        return records(self._git("ls-files", "-z", "--cached", *others, "--", *patterns))

    def remotes(self) -> list[str]:
        return read_remotes(self.root, self._env)

    def deleted(self) -> list[str]:
        only_deleted = ("--cached", "--name-only", "--no-renames", "--diff-filter=D")
        return records(self._git("diff", "-z", *only_deleted))

    def _git(self, *arguments: str, accept: tuple[int, ...] = (0,)) -> bytes:
        return git(self.root, *arguments, env=self._env, accept=accept)


def read_remotes(folder: Path, env: Mapping[str, str]) -> list[str]:
    """Each URL as written, and as the user's `insteadOf` shorthands expand it."""
    keys = r"^(remote\..*\.(push)?url|url\..*\.insteadof)$"
    listing = git(folder, "config", "-z", "--get-regexp", keys, env=env, accept=(0, 1))
    pairs = [record.partition("\n")[::2] for record in records(listing)]
    pairs.sort(key=lambda pair: pair[0] != "remote.origin.url")
    urls = [url for key, url in pairs if key.startswith("remote.")]
    return urls + [
        key.removeprefix("url.").removesuffix(".insteadof") + url.removeprefix(shorthand)
        for url in urls
        for key, shorthand in pairs
        if key.startswith("url.") and url.startswith(shorthand)
    ]


def find_repository(folder: Path, env: Mapping[str, str]) -> Repository:
    root = next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)
    return Checkout(root, env) if root else Repository(folder)


def _pointed_at(file: Path, label: str = "") -> Path | None:
    """The path that one of git's one-line pointer files holds."""
    if not os.path.isfile(file):
        return None
    target = os.fsdecode(file.read_bytes()).strip().removeprefix(label)
    return Path(os.path.realpath(file.parent / target))
