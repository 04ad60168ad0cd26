"""What one tool would see of the world, in one scope. Plugins read through this alone."""

import os
from collections.abc import Hashable, Mapping
from copy import copy
from functools import lru_cache
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import TYPE_CHECKING, Any, NamedTuple

from agent_enforce.formats.base import Data, Format
from agent_enforce.formats.lines import Lines
from agent_enforce.settings.document import (
    Document,
    Place,
    Problem,
    Role,
    decode,
    encode,
    is_utf16,
    parse,
)
from agent_enforce.settings.layers import Layer, Rejection
from agent_enforce.settings.shapes import Shape, violations
from agent_enforce.world import reads
from agent_enforce.world.agent_home import with_variables
from agent_enforce.world.files import AbsentError
from agent_enforce.world.programs import is_installed, with_trusted_path
from agent_enforce.world.relative import relative_name
from agent_enforce.world.repository import GitStatus
from agent_enforce.world.world import Scope, World

if TYPE_CHECKING:
    from agent_enforce.plugin.model import Tool
    from agent_enforce.plugin.stores import AddOn

IGNORED_BY_GIT = "git ignores it"

_NOBODYS_HOME = Path("/.enforce/home")
_ANY_CHECKOUT = Path("/.enforce/repository")
_LARGE = 1 << 20
_OF_THE_REPOSITORY = (Role.SHARED, Role.LOCAL)


class Presence(NamedTuple):
    """Where a tool is in use: in the repository, on the machine, or both."""

    tool_id: str
    in_repository: bool
    on_machine: bool
    commands: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    signs: tuple[str, ...] = ()
    """The files and folders that git shares and that show the tool in use, from the root."""
    in_session: bool = False
    """Whether a running session is being judged, at the guard's call."""


class Anchors(NamedTuple):
    """Folders as absolute paths with forward slashes, for matching patterns against.

    Made up in repo scope, so that a rule which names one person's checkout passes nowhere.
    """

    root: str
    cwd: str
    home: str


class View:
    """The files, variables and platform that one tool sees. A plugin reads only through this."""

    def __init__(
        self,
        world: World,
        scope: Scope,
        presence: Presence,
        *,
        committed_only: bool = False,
        widest: "View | None" = None,
        nested: bool = False,
        tools: Mapping[str, "Tool"] = {},
        add_ons: Mapping[str, "AddOn"] = {},
        judged: Mapping[str, Presence] = {},
        local_only: bool = False,
    ) -> None:
        self._world, self._committed_only = world, committed_only
        self._in_repository, self.local_only = presence.in_repository, local_only
        on_machine = scope == "machine"
        self.tool_id = presence.tool_id
        self.tools, self._judged = tools, judged
        """Every known tool, so that a control which is written once can use its declaration."""
        self.add_ons = add_ons
        self.commands, self.packages = presence.commands, presence.packages
        self.signs, self.in_session = presence.signs, presence.in_session
        self.scope = scope
        self.nested = nested
        """Whether this is a subfolder with settings of its own, which cover only its own files."""
        self.platform = world.platform
        self.today = world.today
        self.user_id = world.user_id
        self.own_program = world.own_program
        self.root = world.repository.root
        self.in_git = world.repository.is_git
        self.main_root = world.repository.main_root if on_machine else self.root
        self.cwd = world.cwd
        self.home = world.home if on_machine else _NOBODYS_HOME
        self._as_shown = world._replace(home=self.home)
        self.env: Mapping[str, str] = world.env if on_machine else {}
        launch = world.launch
        self._written: dict[Path, str] = {}
        if launch:
            self.env = launch.variables
            self._written = {self._path_named(name): text for name, text in launch.files.items()}
        self.untrusted = bool(launch and launch.untrusted)
        """Whether this is a start in CI with the folder untrusted.

        It overrules `installed` on that.
        """
        self._presence = presence
        self.agent_home = home = world.homes.get(self.tool_id) if on_machine else None
        """The client's home that a session here is to use, whether or not it has been made."""
        self.in_agent_home = bool(home and world.files.stat(home.marker))
        """Whether that home has been made, so that `env` leads there."""
        if home and self.in_agent_home:
            self.env = with_variables(self.env, home.variables)
        self.installed = on_machine and presence.on_machine
        """Whether the tool is on this machine, in machine scope.

        If not, take the folder as trusted.
        """
        self._widest = widest
        self.unshared: dict[str, str] = {}
        """The shared files read that would not reach a colleague, and why."""
        self.in_utf16: set[str] = set()
        """The files that were read and found to be UTF-16, and so count as empty."""
        self.absent: dict[str, str] = {}
        """The tracked files that were looked for and are not on this machine, and why."""
        root = self.root if on_machine else _ANY_CHECKOUT
        cwd = root if self.cwd == self.root else root / self.cwd.relative_to(self.root)
        self.anchors = Anchors(root.as_posix(), cwd.as_posix(), self.home.as_posix())

    def of(self, tool: "Tool") -> "View":
        """Return what another tool sees from here, for a fix to a file that several tools read."""
        absent = tool.presence(in_repository=False, on_machine=False)
        presence = self._judged.get(tool.id, absent)
        return View(self._world, self.scope, presence, tools=self.tools, judged=self._judged)

    def lies_in_agent_home(self, path: Path) -> bool:
        home = self.agent_home
        return home is not None and self.resolve(path).is_relative_to(self.resolve(home.folder))

    def inside_agent_home(self) -> "View":
        """Return what the tool sees in its client's home, even before that is made."""
        variables = self.agent_home.variables if self.agent_home else {}
        return self._with(self.cwd, with_variables(self._world.env, variables))

    def outside_agent_homes(self) -> "View":
        """Return what the tool sees at the repository's root with the person's usual folders."""
        homes, env = self._world.homes_folder, self._world.env
        return self._with(self.root, {n: v for n, v in env.items() if str(homes) not in v})

    def with_variables(self, variables: Mapping[str, str | None]) -> "View":
        """Return what the tool sees with these variables set, or with None unset."""
        return self._with(self.cwd, with_variables(self.env, variables))

    def started_with(self, variables: Mapping[str, str]) -> "View":
        """Return this very view with further variables, which count in repo scope too."""
        view = copy(self)
        view.env = {**self.env, **variables}
        return view

    def _with(self, cwd: Path, env: Mapping[str, str]) -> "View":
        world = self._world._replace(cwd=cwd, env=env, homes={})
        return View(world, self.scope, self._presence, tools=self.tools)

    @property
    def tool(self) -> "Tool":
        """Return the declaration of the tool whose view this is."""
        return self.tools[self.tool_id]

    @property
    def widest(self) -> "View":
        """Return the view of all that this run can see.

        A fix to a shared file must loosen nothing in it.
        """
        return self._widest or self

    @property
    def folders_down(self) -> list[Path]:
        """Return the folders from the repository's root down to where the agent starts."""
        depth = len(self.cwd.parts) - len(self.root.parts)
        return [*(self.cwd.parents[up] for up in reversed(range(depth))), self.cwd]

    def in_root(self, path: Path) -> bool:
        """Return whether the path is in the repository as written, without following links."""
        return relative_name(path, self.root) is not None

    def system(self, *, linux: str, macos: str, windows: str) -> Path:
        """Return a managed location on this platform, under `--system-root` if that is given."""
        return self._world.system(linux=linux, macos=macos, windows=windows)

    def stat(self, path: Path) -> os.stat_result | None:
        found = self._world.files.stat(path) if self._sees(path) else None
        if found is None:
            self._note_absent_submodule(path)
        return found

    def exists(self, path: Path) -> bool:
        return path in self._written or self.stat(path) is not None

    def is_folder(self, path: Path) -> bool:
        found = self.stat(path)
        return found is not None and S_ISDIR(found.st_mode)

    def names(self, folder: Path) -> list[str]:
        self._note_absent_submodule(folder)
        return self._world.files.names(folder) if self._sees(folder) else []

    def resolve(self, path: Path) -> Path:
        return self._world.files.resolve(path)

    def rows(self, database: Path, query: str) -> list[tuple[Any, ...]] | None:
        """Return what the query selects from a SQLite file, or None if it gives no answer.

        The rows may be cached on disk, so select no secret.
        """
        is_real = self.scope == "machine" and not self._world.is_made_up
        found = self.stat(database) if is_real else None
        return reads.rows(database, query) if found and S_ISREG(found.st_mode) else None

    def show(self, path: Path) -> str:
        """Return the path as reports name it."""
        return self._as_shown.show(path)

    def place(self, path: Path, note: str = "") -> Place:
        """Return a place that points at a whole file, without reading it."""
        unread = Document(path, self.show(path), Role.PRIVATE, Lines(), text=None, data={})
        return Place(unread, note=note)

    def which(self, command: str) -> Path | None:
        """Return the command's path on the tool's PATH, or None if it is not there."""
        windows = self.platform == "windows"
        for folder in filter(None, self.env.get("PATH", "").split(os.pathsep)):
            for suffix in (".exe", ".cmd", ".bat", ".ps1") if windows else ("",):
                if self.is_program(path := Path(folder, command + suffix)):
                    return path
        return None

    def is_program(self, path: Path) -> bool:
        """Return whether this is a file that can be run."""
        found = self.stat(path)
        if found is None or S_ISDIR(found.st_mode):
            return False
        return self.platform == "windows" or bool(found.st_mode & 0o111)

    def lacks(self, command: str) -> bool:
        """Return whether this is a real machine on which the command is not installed."""
        return self.scope == "machine" and not self._world.is_made_up and not self.which(command)

    def version_output(self, program: Path) -> str | None:
        """Return what `program --version` prints.

        Nothing of the checked repository's is ever run.
        """
        tops = (self.root, self.main_root)
        if self.scope == "repo" or not is_installed(str(program), self.env, *tops):
            return None
        # A script finds its interpreter on PATH, which may lead into the repository too.
        env = with_trusted_path(self.env, *tops)
        return self._world.ask_version(program, tuple(env.items()))

    def layer(
        self,
        name: str,
        path: Path,
        role: Role,
        format: Format,
        shape: Shape | None = None,
        *,
        fatal: bool = False,
    ) -> Layer:
        """Read one file as a layer. If it does not parse or fit `shape`, the tool rejects it."""
        document = self.read(path, role, format)
        layer = Layer(name, document.data, document)
        if document.problem:
            return layer._replace(rejection=Rejection(document.problem.reason, fatal=fatal))
        return layer.rejected(violations(document.data, shape), fatal=fatal) if shape else layer

    def read(self, path: Path, role: Role, format: Format) -> Document:
        """Read and parse one file. If it is missing or outside this scope, its `text` is None."""
        the_repositorys = role in _OF_THE_REPOSITORY
        escapes = the_repositorys and not self._stays_inside(path)
        absent = Document(path, self.show(path), role, format, text=None, data={}, escapes=escapes)
        if path in self._written:
            text, (data, problem) = _parsed(encode(self._written[path]), format)
            return Document(path, absent.shown, role, format, text, data, problem)
        # In CI a flag or a variable can make any file of the repository the user's own.
        is_named = self._world.launch and self._sees(path) and self._stays_inside(path)
        if self.scope == "repo" and not (is_named or (the_repositorys and self._sees(path))):
            return absent
        try:
            content = self._world.files.read(path)
        except AbsentError as error:
            self.absent[absent.shown] = str(error.strerror)
            return absent
        except OSError as error:
            reason = f"it cannot be read ({str(error.strerror).lower()})"
            return absent._replace(text="", problem=Problem(reason, unreadable=True))
        if content is None:
            self._note_absent_submodule(path)
            return absent
        if role is Role.LOCAL and self.scope == "repo":
            # Committed by mistake or not, a tracked local file reaches every colleague.
            if not self.is_tracked(path):
                return absent
        elif role is Role.SHARED and (why := self._why_unshared(path, escapes)):
            self.unshared[absent.shown] = why
            if self._committed_only:
                return absent
        if len(content) > _LARGE and isinstance(format, Hashable):
            text, (data, problem) = _parsed_once(content, format)
        else:
            text, (data, problem) = _parsed(content, format)
        if is_utf16(text):
            self.in_utf16.add(absent.shown)
        return Document(path, absent.shown, role, format, text, data, problem, escapes)

    def repository_files(self, *patterns: str) -> list[Path]:
        """Return files by git pathspecs from the root, in which `*` matches `/` too.

        In repo scope they are what git has or would add, here and in checked-out submodules. In
        machine scope, ignored files and those of nested repositories are found too, outside
        dependency and build folders.
        """
        found = self._world.repository_files(patterns, self.scope)
        return [self.root / name for name in sorted(set(found))]

    def remotes(self) -> list[str]:
        """Return the repository's URLs, `origin` first. One may hold a login, so never show it."""
        return self._world.repository.remotes()

    def is_tracked(self, path: Path) -> bool:
        return self._stays_inside(path) and self._world.repository.is_tracked(self.resolve(path))

    def is_ignored(self, path: Path) -> bool:
        return self._stays_inside(path) and self._git_status(path) is GitStatus.IGNORED

    def is_kept_to_this_machine(self, path: Path) -> bool:
        """Return whether this checkout's `info/exclude` names the file, as it does after a fix."""
        repository, real = self._world.repository, self.resolve(path)
        if self.scope != "machine" or not repository.exclude_file or not repository.contains(real):
            return False
        if real in self._world.about_to_be_ignored:
            return repository.git_status(real) is GitStatus.UNTRACKED
        lines = (self.read(repository.exclude_file, Role.PRIVATE, Lines()).text or "").splitlines()
        name = real.relative_to(repository.top_of(real)).as_posix()
        return f"/{name}" in (line.replace("\\", "") for line in lines)

    def may_write(self, layer: Layer) -> bool:
        """Return whether a fix may edit or create the layer's file."""
        if self.local_only and layer.document and self.is_tracked(layer.document.path):
            return False
        if layer.role is Role.SHARED:
            # Where the repository does not use the tool, a new file is kept out of git.
            return self._in_repository or layer.exists or self.scope == "machine"
        if layer.role is Role.LOCAL:
            return self.scope == "machine" or layer.exists
        return layer.role is Role.USER and self.installed

    def reaches_colleagues(self, layer: Layer) -> bool:
        """Return whether git would share what a fix writes into the layer's file."""
        if layer.role is not Role.SHARED or layer.document is None:
            return False
        if self.scope == "repo":
            return True
        if layer.exists:
            return not self.is_ignored(layer.document.path)
        return self._in_repository and not self.local_only

    def _path_named(self, name: str) -> Path:
        return self.home / name[2:] if name.startswith("~/") else self.root / name

    def _sees(self, path: Path) -> bool:
        return self.scope == "machine" or self.in_root(path)

    def _note_absent_submodule(self, path: Path) -> None:
        repository = self._world.repository
        if self.scope == "machine" or not repository.absent_submodules:
            return
        if folder := repository.absent_submodule_holding(self.resolve(path)):
            why = "it is a submodule that is not checked out (git submodule update --init)"
            self.absent[self.show(folder)] = why

    def _stays_inside(self, path: Path) -> bool:
        return self._world.repository.contains(self.resolve(path))

    def _git_status(self, path: Path) -> GitStatus:
        real = self.resolve(path)
        if real in self._world.about_to_be_ignored:
            return GitStatus.IGNORED
        return self._world.repository.git_status(real)

    def _why_unshared(self, path: Path, escapes: bool) -> str | None:
        if escapes:
            return "it is a link that leads out of the repository"
        git_status = self._git_status(path)
        if git_status is not GitStatus.TRACKED and not self._in_repository:
            return None  # it is one person's, for a tool that colleagues are not known to use
        if git_status is GitStatus.IGNORED:
            return IGNORED_BY_GIT
        if git_status is GitStatus.UNTRACKED and self.in_git and self._world.under_hook:
            return "it is not staged (git add it)"
        return None


def _parsed(content: bytes, format: Format) -> tuple[str, tuple[Data, Problem | None]]:
    text = decode(content)
    return text, parse(text, format)


# To try a fix, a tool's files are loaded many times. Copies of a large one would fill the memory.
@lru_cache(maxsize=2)
def _parsed_once(content: bytes, format: Any) -> tuple[str, tuple[Data, Problem | None]]:
    return _parsed(content, format)
