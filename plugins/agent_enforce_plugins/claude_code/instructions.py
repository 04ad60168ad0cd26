"""The files that Claude Code loads by itself."""

from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import (
    Budget,
    Change,
    Edit,
    Finding,
    Imports,
    InstructionFile,
    Markdown,
    Role,
    expand_braces,
    path_glob,
)
from agent_enforce_plugins._common.import_syntaxes import CLAUDE_CODE
from agent_enforce_plugins._common.instruction_files import (
    down_to,
    files_under,
    folders_of,
    front_matter,
    project_folders,
    role_in,
)
from agent_enforce_plugins._common.integrations.reading import items
from agent_enforce_plugins.claude_code import options, prompts
from agent_enforce_plugins.claude_code.read_rules import ReadTool, anchored
from agent_enforce_plugins.claude_code.settings import ClaudeSettings, managed_folder
from agent_enforce_plugins.claude_code.stores import notes

_OWN = {"CLAUDE.md": Role.SHARED, ".claude/CLAUDE.md": Role.SHARED, "CLAUDE.local.md": Role.LOCAL}
_SOURCES = {Role.USER: "user", Role.SHARED: "project", Role.LOCAL: "local"}
_FALLBACKS = ("AGENTS.md", ".claude/AGENTS.md")
_FIX_ORDER = ("AGENTS.md", *_OWN)
_PLUGIN_IDS = ("agents-md@builtin", "cc-plugin-agents-md@builtin")
_BOTH = "claude-md-and-agents-md"
_LARGEST = Budget("it skips a file over 4 MiB", 4 << 20, cuts=False)
_INDEX = Budget("it loads 200 lines of the index, or 25 KB", bytes=25_000, lines=200)
_APPROVAL = "started in a subfolder, it follows an import from above only once that is approved"
_ALL_OFF = (options.NO_INSTRUCTIONS, options.SAFE_MODE, options.BARE_MODE)


def files(settings: ClaudeSettings) -> Iterator[InstructionFile | Finding]:
    view, loader = settings.view, _Loader(settings)
    yield loader.file(managed_folder(view) / "CLAUDE.md", Role.MANAGED)
    yield from loader.rules(managed_folder(view) / ".claude", Role.MANAGED)
    yield loader.file(settings.config_dir / "CLAUDE.md", Role.USER)._replace(fix_priority=1)
    yield from loader.rules(settings.config_dir, Role.USER)
    for folder, at_start in project_folders(view, None, *_OWN, *_FALLBACKS, ".claude/rules/"):
        yield from _in_folder(settings, loader, folder, at_start)
    last_resort = view.root / ".claude/rules/enforce.md"  # the one place that hides nothing
    if not view.exists(last_resort):
        yield loader.file(last_resort, Role.SHARED)._replace(fix_priority=9)
    yield from _memory(settings)
    yield from prompts.files(settings, loader.reader)
    # As text too, since a broken one or a subfolder's lists no servers here.
    for folder, _ in project_folders(view, view.root, ".mcp.json"):
        yield InstructionFile(folder / ".mcp.json", Role.SHARED, "settings")
    # Supermemory keeps a key in this file.
    supermemory = view.root / ".claude/.supermemory-claude/config.json"
    if not (view.exists(supermemory) and view.is_ignored(supermemory)):
        yield InstructionFile(supermemory, Role.SHARED, "settings")


class _Loader:
    """Works out whether the settings let an instruction file and its imports load."""

    def __init__(self, settings: ClaudeSettings) -> None:
        self._settings, self._view = settings, settings.view
        self.reader = settings.once(ReadTool, settings.view.anchors.cwd)
        self._switched_off = next((e.key[-1] for e in _ALL_OFF if settings.value(e)), None)
        self._managed_only = _mode(settings) == "managed-only"
        self._hiders: dict[Path, tuple[Path, ...]] = {}
        self._excluded = [
            path_glob(each)
            for pattern in items(settings.value(options.EXCLUDED_INSTRUCTIONS))
            for each in expand_braces(str(pattern))
        ]

    def file(self, path: Path, role: Role, at_start: bool = True) -> InstructionFile:
        """Return the file. The user's own are loaded, with their imports, whatever Read denies."""
        is_users = self._is_users(path, role)

        def why_skipped(each: Path) -> str | None:
            return self.why_skipped(each, managed=role is Role.MANAGED, deniable=not is_users)

        imports = Imports(
            4,
            refuses=lambda each: bool(why_skipped(each)),
            syntax=CLAUDE_CODE,
            from_target=True,
            waits=lambda each: not is_users and self._awaits_approval(each),
        )
        if not (is_users or _approved(self._settings)):
            imports = imports._replace(within=self._view.cwd, caveat=_APPROVAL)
        return InstructionFile(
            path,
            role,
            at_start=at_start,
            skipped=why_skipped(path) or self._left_out(role),
            imports=imports,
            budget=_LARGEST,
            comments=False,
            front_matter=False,
        )

    def rules(self, folder: Path, role: Role, at_start: bool = True) -> Iterator[InstructionFile]:
        view = self._view
        for path in files_under(view, folder / "rules", ".md"):
            is_trusted = role is Role.MANAGED or self._is_users(path, role)
            waits = self._is_scoped(path) or (not is_trusted and self._awaits_approval(path))
            file = self.file(path, role, at_start and not waits)
            if file.imports:
                file = file._replace(imports=self._of_a_rule(file.imports))
            if role is not Role.MANAGED and self._excludes(view.resolve(path)):
                file = file._replace(skipped=file.skipped or "claudeMdExcludes names its target")
            yield file

    def why_skipped(
        self, path: Path, *, managed: bool = False, deniable: bool = True
    ) -> str | None:
        if self._switched_off:
            return f"{self._switched_off} is set"
        if managed:
            return None
        if self._managed_only:
            return "instructionFiles is managed-only"
        if self._excludes(path):
            return "claudeMdExcludes names it"
        return "a Read rule denies it" if deniable and self.reader.denies(path) else None

    def hiders(self, start: Path) -> tuple[Path, ...]:
        if start not in self._hiders:  # each folder above the start asks for the same
            self._hiders[start] = _hiders(self._settings, start, self)
        return self._hiders[start]

    def _is_users(self, path: Path, role: Role) -> bool:
        return role is Role.USER and path.is_relative_to(self._settings.config_dir)

    def _is_scoped(self, path: Path) -> bool:
        return front_matter(self._view, path, "paths") is not None

    def _of_a_rule(self, imports: Imports) -> Imports:
        """Return the imports of a rule, where an imported file's own `paths` count too."""
        return imports._replace(waits=lambda each: imports.waits(each) or self._is_scoped(each))

    def _awaits_approval(self, path: Path) -> bool:
        """Return whether a link leads out of the starting folder, which a person must approve."""
        real = self._view.resolve(path)
        leaves = real != path and not real.is_relative_to(self._view.resolve(self._view.cwd))
        return leaves and not _approved(self._settings)

    def _left_out(self, role: Role) -> str | None:
        """Return why the instructions of this role are not loaded, or None if they are.

        They go with their source of settings, which a flag or a variable can drop.
        """
        layers = (each for each in self._settings.layers if each.name == _SOURCES.get(role))
        return next((each.ignored for each in layers), None)

    def _excludes(self, path: Path) -> bool:
        return any(glob.matches(anchored(self._view, path)) for glob in self._excluded)


def _in_folder(
    settings: ClaudeSettings, loader: _Loader, folder: Path, at_start: bool
) -> Iterator[InstructionFile]:
    view, config_dir = settings.view, settings.config_dir
    hiders = loader.hiders(view.cwd if at_start else folder)
    # An AGENTS.md in a folder such as .codex is written for another agent.
    anothers = not at_start and folder.name.startswith(".") and any(map(view.exists, hiders))
    for name in _OWN if anothers else (*_OWN, *_FALLBACKS):
        if (folder / name).parent in (config_dir, view.home / ".claude"):
            continue
        role = role_in(view, folder, _OWN.get(name, Role.SHARED))
        file = loader.file(folder / name, role, at_start)
        if name in _FALLBACKS:
            file = _as_fallback(settings, file, hiders)
        offered = folder == view.root and name in _FIX_ORDER
        yield file._replace(fix_priority=_FIX_ORDER.index(name) + 1 if offered else 0)
    if folder / ".claude" != config_dir:
        yield from loader.rules(folder / ".claude", role_in(view, folder), at_start)


def _approved(settings: ClaudeSettings) -> bool:
    folders = (each.as_posix() for each in (settings.view.cwd, settings.view.root))
    key = "hasClaudeMdExternalIncludesApproved"
    return any(settings.state.get("projects", each, key) is True for each in folders)


def _mode(settings: ClaudeSettings) -> object:
    """Return which files its built-in plugin loads."""
    modes = [
        layer.get(*options.PLUGIN_OPTIONS.key, plugin, "options", "instructionFiles")
        for layer in settings.layers
        for plugin in _PLUGIN_IDS
        if layer.active
    ]
    return next(filter(None, reversed(modes)), None)


def _hiders(settings: ClaudeSettings, start: Path, loader: _Loader) -> tuple[Path, ...]:
    """Return the paths at which a file would keep AGENTS.md from loading.

    Any project file of Claude Code's own does that, even one above the repository.
    """
    if _mode(settings) == _BOTH:
        return ()
    users = (settings.config_dir, settings.view.home / ".claude")
    paths = (folder / name for name in _OWN for folder in reversed(down_to(start)))
    return tuple(e for e in paths if e.parent not in users and not loader.why_skipped(e))


def _as_fallback(
    settings: ClaudeSettings, file: InstructionFile, hiders: tuple[Path, ...]
) -> InstructionFile:
    view = settings.view
    for plugin in _PLUGIN_IDS:
        if settings.get("enabledPlugins", plugin).value is False:
            file = file._replace(skipped=file.skipped or f"{plugin} is switched off")
    if _mode(settings) == "claude-md":
        file = file._replace(skipped=file.skipped or "instructionFiles is claude-md")
    reveal: tuple[Edit, ...] = ()
    beside = [each for each in hiders if each.parent == file.path.parent and view.exists(each)]
    if beside and file.role is Role.SHARED and view.exists(file.path):
        document = view.read(beside[0], _OWN[beside[0].name], Markdown())
        reveal = (Edit(document, Change("set", ("blocks", "imports"), "@AGENTS.md")),)
    return file._replace(hidden_by=hiders, reveal=reveal)


def _memory(settings: ClaudeSettings) -> Iterator[InstructionFile]:
    view = settings.view
    for folder, store in folders_of(notes(settings), "auto memory", "subagent memory"):
        off = None if store.on else "auto memory is off"
        for top in [folder / name for name in store.only] or [folder]:
            role = Role.USER if store.about == "all" else Role.PRIVATE
            if view.in_root(top):
                role = Role.SHARED if top.name == "agent-memory" else Role.LOCAL
            indexes = [top / "MEMORY.md", *(top / name / "MEMORY.md" for name in view.names(top))]
            for path in filter(view.exists, indexes):
                yield InstructionFile(path, role, "memory", skipped=off, budget=_INDEX)
            # The description of each other note is sent too, and its text when it is recalled.
            for path in files_under(view, top, ".md"):
                if path not in indexes:
                    yield InstructionFile(path, role, "memory", skipped=off, at_start=False)
