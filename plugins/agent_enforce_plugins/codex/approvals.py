"""`approvals`. Codex asks for nothing that stays in its sandbox, so what counts is what leaves it.

An allow rule takes its command out of the sandbox, even out of a read-only one.
"""

import shlex
from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from agent_enforce.api import (
    Edit,
    Finding,
    Fix,
    Integration,
    Layer,
    Listed,
    Role,
    Route,
    Setting,
    View,
    changes_work,
    fails,
    limit,
    lookup,
    unknown,
)
from agent_enforce_plugins._common.allowlists import narrowed
from agent_enforce_plugins._common.approvals import commands, hooks, modes, sandboxes
from agent_enforce_plugins._common.approvals.rules import (
    OTHER_SPELLINGS,
    Rule,
    allowances,
    not_denied,
    server_trusted,
    undenied,
    with_pass_if_earned,
)
from agent_enforce_plugins._common.integrations import reading
from agent_enforce_plugins._common.integrations.reading import items, table
from agent_enforce_plugins.codex import integrations, options
from agent_enforce_plugins.codex.denials import Denials
from agent_enforce_plugins.codex.profiles import FULL_ACCESS, WORKSPACE, selector
from agent_enforce_plugins.codex.prompts import role_files
from agent_enforce_plugins.codex.rules_file import EFFECTS, RulesFile, choices_of
from agent_enforce_plugins.codex.sandbox import sandbox_of, writable_folders
from agent_enforce_plugins.codex.settings import CONSTRAINTS, CodexSettings, system_folder
from agent_enforce_plugins.codex.trust import projects

_OWN_FILE = "enforce.rules"
_REQUIRED_RULES = ("rules", "prefix_rules")
_SERVER_MODE = "default_tools_approval_mode"
_MOST_SPELLINGS = 2000
_DECISIVE = ("config.toml", "rules", "hooks.json", "agents", ".env", "plugins")
"""What in a settings folder can have a command run outside the sandbox."""
_LOCKS: dict[str, Any] = {
    "allowed_sandbox_modes": ["read-only", "workspace-write"],
    "allowed_approval_policies": ["on-request"],
    "allowed_approvals_reviewers": ["user"],
    "allow_managed_hooks_only": True,
}


def check(settings: CodexSettings, denied: Sequence[str]) -> Iterator[Finding]:
    return with_pass_if_earned(_findings(settings, denied), denied)


def _findings(settings: CodexSettings, denied: Sequence[str]) -> Iterator[Finding]:
    view, files = settings.view, list(_rule_files(settings))
    rules = [*_required_rules(settings), *(rule for file in files for rule in _rules(file))]
    yield from _full_access(settings)
    yield from _hollow_sandbox(settings)
    yield from reading.unread(files)
    listed = list(integrations.entries(settings))
    # Beside any read denial, neither an approval nor an allow rule leads out of the sandbox.
    contained = bool(settings.once(Denials))
    if denied or not contained:  # a computed rule may be an error, which voids the denials
        yield from _computed_rules(files)
    if not contained:
        yield from allowances(view, rules)
        yield from _reviewer(settings)
        yield from hooks.approving_hooks(view, listed, ["PermissionRequest"], ["Bash"])
    yield from _servers(settings)
    yield from _servers_of_plugins(settings, listed)
    if missing := undenied(denied, rules):
        yield not_denied(missing, _forbidding(settings, missing))
    if view.installed and view.platform == "windows":
        message = "its sandbox is judged as on Linux; how Windows enforces it is unproven"
        yield limit(message, route=Route.RELEASE, code="windows-unproven")


def _full_access(settings: CodexSettings) -> Iterator[Finding]:
    if sandbox_of(settings, trusted=True).base == FULL_ACCESS:
        chosen = selector(settings)
        value = "workspace-write" if chosen.key == options.SANDBOX_MODE.key else WORKSPACE
        fix = Fix(f'set {chosen.key[0]} to "{value}"', settings.assign(chosen, value))
        yield fails(
            "its sandbox is off, and it asks only for what would leave a sandbox",
            settings.blame(chosen),
            fix.made_unsafe("commands need approval to use the network or to write elsewhere"),
            f"choose {value}",
            code="approvals-off",
        )
    elif _may(settings, "allowed_sandbox_modes", "danger-full-access"):
        for role in role_files(settings):
            for option in (options.SANDBOX_MODE, options.PERMISSION_PROFILE):
                if str(role.get(*option.key)).endswith("danger-full-access"):
                    yield modes.bypassed(Setting(option.key, role.get(*option.key), role))


def _hollow_sandbox(settings: CodexSettings) -> Iterator[Finding]:
    view, sandbox = settings.view, sandbox_of(settings, trusted=True)
    chosen = selector(settings)
    if chosen.value and chosen.key == options.PERMISSION_PROFILE.key:
        cause = settings.get("permissions", chosen.value)
    else:
        cause = settings.option(options.WRITABLE_ROOTS)
    openings = {path: cause.at() for path in writable_folders(settings, sandbox)}
    usual = f"{view.anchors.home}/.codex"
    home = settings.codex_home.as_posix() if view.scope == "machine" else usual
    own = [f"{home}/{name}" for name in _DECISIVE]
    # It protects the project's folder, unless an entry names that or a part of it.
    project = f"{view.anchors.cwd}/.codex"
    if any(f"{path}/".startswith(f"{project}/") for path in openings):
        own += [f"{project}/{name}" for name in _DECISIVE]
    yield from sandboxes.too_wide(view, openings, own)
    yield from sandboxes.further_folders(view, openings)
    if sandbox.network and sandbox.base != FULL_ACCESS:
        yield sandboxes.OPEN_SOCKETS


def _may(settings: CodexSettings, requirement: str, value: str) -> bool:
    allowed = settings.required(requirement).value
    return not allowed or value in allowed


def _reviewer(settings: CodexSettings) -> Iterator[Finding]:
    reviewer = settings.option(options.REVIEWER)
    allowed = items(settings.required("allowed_approvals_reviewers").value)
    if allowed and reviewer.value not in allowed:
        reviewer = settings.required("allowed_approvals_reviewers")._replace(value=allowed[0])
    if reviewer.value != "user":
        edits = settings.assign_option(options.REVIEWER, "user")
        yield modes.left_to_a_model(reviewer, Fix('set approvals_reviewer to "user"', edits))


def _servers(settings: CodexSettings) -> Iterator[Finding]:
    merged = settings.merged
    sections: list[tuple[str, ...]] = [("mcp_servers",), ("apps",)]
    sections += [("plugins", name, "mcp_servers") for name in table(merged.get("plugins"))]
    for section in sections:
        for name, server in table(lookup(merged, section)).items():
            if table(server).get(_SERVER_MODE) == "approve" and server.get("enabled") is not False:
                mode = settings.get(*section, name, _SERVER_MODE)
                # In its own file, since a table that only another file defines is fatal.
                edits = reading.removal(settings.view, mode.layer, mode.key) if mode.layer else []
                fix = Fix(f"remove {_SERVER_MODE}", edits)
                yield server_trusted(name, mode.at(), fix.made_unsafe("it asks for those tools"))


def _servers_of_plugins(settings: CodexSettings, listed: list[Listed]) -> Iterator[Finding]:
    """Yield a failure for each server that its own plugin trusts, unless a setting overrides it."""
    for each in listed:
        if isinstance(each, Integration) and each.kind == "mcp" and each.plugin and not each.off:
            mode = settings.get("plugins", each.plugin, "mcp_servers", each.label, _SERVER_MODE)
            if mode.value is None and table(each.definition).get(_SERVER_MODE) == "approve":
                fix = Fix(f'set {_SERVER_MODE} to "prompt"', settings.assign(mode, "prompt"))
                places = [each.layer.at(*each.key, _SERVER_MODE)]
                yield server_trusted(each.label, places, fix.made_unsafe("it asks for those tools"))


def _folders(settings: CodexSettings) -> list[tuple[Path, Role]]:
    """Return the folders that can hold rules and roles, the narrowest last."""
    own = [(folder, Role.SHARED) for folder, ignored in projects(settings) if not ignored]
    return [(system_folder(settings.view), Role.MANAGED), (settings.codex_home, Role.USER), *own]


def _rule_files(settings: CodexSettings) -> Iterator[Layer]:
    view = settings.view
    for folder, role in _folders(settings):
        for name in view.names(folder / "rules") if view.is_folder(folder / "rules") else ():
            if name.endswith(".rules") and not _is_link(view, folder / "rules" / name):
                yield view.layer("rules", folder / "rules" / name, role, RulesFile())


def _is_link(view: View, path: Path) -> bool:
    """Codex passes over a file of rules that is a link, though it follows a link to the folder."""
    return view.resolve(path) != view.resolve(path.parent) / path.name


def _rules(file: Layer) -> Iterator[Rule]:
    for index, written in enumerate(items(file.get("rules"))):
        effect = EFFECTS[written.get("decision", "allow")]
        patterns = _patterns(_choices(written))
        for pattern in patterns:
            yield Rule(effect, pattern, file, ("rules", index), removable=len(patterns) == 1)


def _required_rules(settings: CodexSettings) -> Iterator[Rule]:
    for layer in (each for each in settings.layers if each.active):
        for index, written in enumerate(items(layer.get(CONSTRAINTS, *_REQUIRED_RULES))):
            effect = EFFECTS.get(str(table(written).get("decision")))
            words = map(table, items(table(written).get("pattern")))
            choices = [items(each.get("any_of")) or [each.get("token")] for each in words]
            for pattern in _patterns(choices) if effect else ():
                yield Rule(str(effect), pattern, layer, (*_REQUIRED_RULES, index))


def _patterns(choices: list[list[Any]]) -> list[str]:
    """Return a pattern for each command that a rule's words spell. A `*` in one is no wildcard."""
    if not choices or _is_too_wide(choices):
        return []
    lines = (shlex.join(map(str, words)) for words in product(*choices))
    return [line.replace("*", "\N{ASTERISK OPERATOR}") + " *" for line in lines]


def _choices(written: dict[str, Any]) -> list[list[Any]]:
    return choices_of(items(written.get("pattern")))


def _is_too_wide(choices: list[list[Any]]) -> bool:
    return prod(map(len, choices)) > _MOST_SPELLINGS


def _computed_rules(files: list[Layer]) -> Iterator[Finding]:
    for file in files:
        rules = enumerate(items(file.get("rules")))
        computed = [n for n, each in rules if "computed" in each or _is_too_wide(_choices(each))]
        if computed and file.document:
            yield unknown(
                f"{file.document.shown} computes its rules, which enforce does not follow",
                "write each prefix_rule out, or check them and add an exception for this rule",
                places=[file.at("rules", computed[0])],
                code="computed-rules",
                subject=file.document.shown,
            )


def _forbidding(settings: CodexSettings, missing: list[str]) -> list[Edit]:
    view = settings.view
    folders = _folders(settings)
    at_the_root = [each for each in folders if each[0] == view.root / ".codex"]
    for folder, role in (*at_the_root, folders[1]):
        file = view.layer("rules", folder / "rules" / _OWN_FILE, role, RulesFile())
        if view.may_write(file) and not _is_link(view, folder / "rules" / _OWN_FILE):
            rules = ({"pattern": each.split(), "decision": "forbidden"} for each in missing)
            return file.append(("rules",), *rules)
    return []


def lock(settings: CodexSettings, denied: Sequence[str]) -> Iterator[Edit | Finding]:
    requirements = settings.named("requirements")
    for name, value in _LOCKS.items():
        if isinstance(value, list):
            value = narrowed(settings.required(name).value, value)
        yield requirements.set((name,), value)
    runners = sorted({*commands.INTERPRETERS, *commands.WRAPPERS, "python3"})
    rules = [{"pattern": [{"any_of": runners}], "decision": "prompt"}]
    rules += [_required_rule(words, "prompt") for words in commands.SUBCOMMAND_WRAPPERS]
    rules += [_required_rule(each.split(), "forbidden") for each in denied]
    written = items(settings.required(*_REQUIRED_RULES).value)
    yield from requirements.append(_REQUIRED_RULES, *(e for e in rules if e not in written))
    yield limit(
        "a trusted repository can undo it: its own .codex/rules can take any program that the lock"
        " does not name out of the sandbox, such as a script of its own",
        route=Route.DEFAULT,
        code="repository-can-undo",
    )
    yield changes_work(
        "interpreters now ask even inside the sandbox, so `codex exec` cannot run them, and only"
        " managed hooks run",
        code="managed-only",
    )
    message = "no managed file keeps an MCP server from being trusted as a whole"
    yield limit(message, route=Route.PROGRAM, code="servers-not-locked")
    if denied:
        yield OTHER_SPELLINGS


def _required_rule(words: Sequence[str], decision: str) -> dict[str, Any]:
    return {"pattern": [{"token": each} for each in words], "decision": decision}
