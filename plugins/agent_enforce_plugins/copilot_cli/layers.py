"""Which files Copilot CLI reads, and what it takes from each."""

import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from agent_enforce.api import (
    Finding,
    Json,
    Key,
    Layer,
    Merge,
    Release,
    Role,
    Settings,
    View,
    Violation,
    limit,
)
from agent_enforce_plugins._common.plist import managed_preferences
from agent_enforce_plugins.copilot_cli.validity import JSONC, UserJson, validated


def _keys(names: str) -> list[Key]:
    return [tuple(name.split(".")) for name in names.split()]


_FROM_CLAUDE_CODE = _keys(
    "companyAnnouncements disableAllHooks enabledPlugins extraKnownMarketplaces hooks"
)
_FROM_A_REPOSITORY = _FROM_CLAUDE_CODE + _keys("""
    agentDirectories autoTier contextTier deniedUrls disabledMcpServers disabledSkills effortLevel
    hookDirectories includeCoAuthoredBy instructionDirectories mergeStrategy model modelProviderId
    respectGitignore skillDirectories
""")
_MANAGED_DEFAULTS = _keys("autoTier contextTier effortLevel model")
# The user file may hold these, and `copilot config` lists its rules, but they are not enforced.
_MANAGED_ONLY = _keys("""
    allowManagedHooksOnly allowManagedMcpServersOnly allowedMcpServers deniedMcpServers
    forceLoginOrgs forceRemoteSettingsRefresh permissions.allow permissions.ask permissions.deny
    policyHelper policyHelperFailureMode remoteControl requireBase64ImageAttachments
    strictKnownMarketplaces strictPluginOnlyCustomization
""")
_MANAGED = _MANAGED_ONLY + _keys(
    "enabledPlugins extraKnownMarketplaces permissions sandbox shellShortcut telemetry"
)
_JOINED_LISTS = _keys("""
    deniedUrls disabledMcpServers disabledSkills hooks.* sandbox.userPolicy.filesystem.*
""")


class CopilotSettings(Settings):
    merges = dict.fromkeys(_JOINED_LISTS, Merge.UNION)

    def __init__(self, view: View, layers: Iterable[Layer], config_dir: Path) -> None:
        super().__init__(view, layers)
        self.config_dir = config_dir
        self.user = next(layer for layer in self.layers if layer.name == "user")
        self.managed_file = next(layer for layer in self.layers if layer.name == "managed")

    def target(self, *to_beat: Layer | None, among: Iterable[Layer] | None = None) -> Layer | None:
        """Never one of Claude Code's files, where an edit would change that tool too."""
        layers = self.layers if among is None else among
        return super().target(*to_beat, among=(e for e in layers if e.name != "Claude Code"))

    def release(self, *, may_run: bool = True) -> Release | None:
        from agent_enforce_plugins.copilot_cli.updates import running_release

        return running_release(self.view, may_run=may_run)

    def written_in_vain(self, *key: str) -> list[Layer]:
        """The files that hold `key`, though Copilot CLI does not take it from them."""
        return [
            layer
            for layer in self.layers
            if layer.document and layer.name != "managed default" and not layer.takes(key)
            if layer._replace(data=layer.document.data).get(*key) is not None
        ]

    def unseen_policy(self) -> Iterator[Finding]:
        registry = " or in the Windows registry" * (self.view.platform == "windows")
        yield limit(f"managed settings on GitHub's servers{registry} are not read")
        if self.get("policyHelper").value:
            yield limit("the managed policyHelper is not run, and may give other settings")


def load(view: View) -> CopilotSettings:
    moved = view.env.get("COPILOT_HOME")
    config_dir = view.cwd / moved if moved else view.home / ".copilot"
    state = view.layer("state", config_dir / "config.json", Role.PRIVATE, JSONC)
    user = validated(
        view.layer("user", config_dir / "settings.json", Role.USER, UserJson()), "user"
    )
    repository = list(_repository_files(view))
    if not _trusted(view, [state, user]):
        repository = [each._replace(ignored="the folder is not trusted") for each in repository]
    managed = _managed_sources(view)
    defaults = [each._replace(name="managed default") for each in managed if each.active]
    layers = [
        *(each.only(*_MANAGED_DEFAULTS) for each in defaults),
        state.only(("trustedFolders",)),
        user.without(*_MANAGED_ONLY),
        *repository,
        *map(_binding, managed),
    ]
    return CopilotSettings(view, layers, config_dir)


def same_folder(view: View, written: str, folder: Path) -> bool:
    """Whether a path in one of Copilot CLI's own records names `folder`."""
    if view.platform == "windows":
        return written.replace("\\", "/").rstrip("/").lower() == folder.as_posix().lower()
    return Path(written) == folder


def _trusted(view: View, records: list[Layer]) -> bool:
    if not view.installed or view.env.get("COPILOT_ALLOW_ALL") == "true":
        return True
    lists = [each.get("trustedFolders") for each in records if each.active]
    return any(
        same_folder(view, str(written), folder)
        for listed in lists
        if isinstance(listed, list)
        for written in listed
        for folder in (view.cwd, *view.cwd.parents)
    )


def _repository_files(view: View) -> Iterator[Layer]:
    """They are read at the repository's root, wherever the agent starts."""
    files = (("settings.json", Role.SHARED), ("settings.local.json", Role.LOCAL))
    for name, role in files:
        layer = view.layer("Claude Code", view.root / ".claude" / name, role, Json())
        layer = validated(layer.only(*_FROM_CLAUDE_CODE), "repository")
        if layer.exists and layer.active:  # a fault in it is for Claude Code's plugin to report
            yield layer
    for name, role in files:
        title = "repository" if role is Role.SHARED else "local"
        layer = view.layer(title, view.root / ".github/copilot" / name, role, Json())
        layer = validated(layer.only(*_FROM_A_REPOSITORY), "repository")
        yield _unless(layer, ("respectGitignore",), False)


def _managed_sources(view: View) -> list[Layer]:
    """The file, then an MDM's preferences, whose top-level keys replace the file's."""
    path = view.system(
        linux="/etc/github-copilot/managed-settings.json",
        macos="/Library/Application Support/GitHubCopilot/managed-settings.json",
        windows="C:/Program Files/GitHubCopilot/managed-settings.json",
    )
    file = view.layer("managed", path, Role.MANAGED, Json(bom=False, blank=False))
    file = file.rejected(_insecure(view, path))
    sources = [file, *managed_preferences(view, "com.github.copilot")]
    sources = [validated(each.only(*_MANAGED, *_MANAGED_DEFAULTS), "managed") for each in sources]
    return [
        each.without(*((key,) for higher in sources[index + 1 :] for key in higher.data))
        for index, each in enumerate(sources)
    ]


def _insecure(view: View, path: Path) -> Iterator[Violation]:
    found = view.stat(path)
    if found is None or view.platform == "windows":
        return
    # Whoever owns `/` is root, under --system-root too.
    top = view.stat(view.system(linux="/", macos="/", windows=""))
    if view.resolve(path) != view.resolve(path.parent) / path.name:
        yield Violation((), "must not be a link")
    if top and found.st_uid != top.st_uid:
        yield Violation((), "must belong to root")
    if found.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        yield Violation((), "must be writable by its owner alone")


def _binding(managed: Layer) -> Layer:
    """The managed sandbox is a floor, which a user may raise. It cannot mask a variable."""
    managed = managed.only(*_MANAGED).without(("sandbox", "credentials"))
    managed = _unless(managed, ("sandbox", "enabled"), False)
    return _unless(managed, ("sandbox", "allowBypass"), True)


def _unless(layer: Layer, key: Key, loose: bool) -> Layer:
    """For a switch that this layer can only tighten."""
    return layer._replace(data=layer.without(key).data) if layer.get(*key) is loose else layer
