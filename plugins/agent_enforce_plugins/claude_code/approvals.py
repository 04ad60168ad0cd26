"""The check of `approvals`.

A deny rule beats an ask rule, which beats an allow rule, in any layer.
"""

from collections.abc import Iterator, Sequence

from agent_enforce.api import (
    Edit,
    Finding,
    Fix,
    Key,
    Layer,
    Place,
    Requirement,
    Route,
    Setting,
    changes_work,
    fails,
    limit,
)
from agent_enforce_plugins._common.approvals import hooks, modes, sandboxes
from agent_enforce_plugins._common.approvals.headers import headers_with
from agent_enforce_plugins._common.approvals.rules import (
    EFFECTS,
    OTHER_SPELLINGS,
    SERVERS_STILL_START,
    Rule,
    allowances,
    call_form,
    not_denied,
    open_rules,
    split_list,
    undenied,
    whole_server,
    with_pass_if_earned,
)
from agent_enforce_plugins._common.integrations import reading
from agent_enforce_plugins._common.integrations.plugin_contents import Declaration, manifests
from agent_enforce_plugins.claude_code import integrations, options, sandbox
from agent_enforce_plugins.claude_code.customisations import own_texts, texts
from agent_enforce_plugins.claude_code.plugins import plugins
from agent_enforce_plugins.claude_code.sandbox_paths import Sandbox
from agent_enforce_plugins.claude_code.settings import (
    OF_THE_REPOSITORY,
    ClaudeSettings,
    from_any_folder,
)

SKIP = modes.flag("--dangerously-skip-permissions", takes_value=False)
MODE = modes.flag("--permission-mode")
ALLOW = modes.flag("--allowedTools", "--allowed-tools", takes_many=True)
DENY = modes.flag("--disallowedTools", "--disallowed-tools", takes_many=True)
FLAGS = [SKIP, MODE, ALLOW, DENY]

_BYPASS, _AUTO, _PLAN = "bypassPermissions", "auto", "plan"
_SHELLS = ("Bash", "PowerShell", "Monitor")
_EVENTS = ("PreToolUse", "PermissionRequest", "module")
_LOCKS = {
    options.NO_BYPASS: "disable",
    options.NO_AUTO_MODE: "disable",
    options.MANAGED_RULES_ONLY: True,
    options.MANAGED_HOOKS_ONLY: True,
    options.ALL_PROJECT_SERVERS: False,
}
_SERVERS_WAIT = Requirement(
    options.ALL_PROJECT_SERVERS,
    False,
    met="it asks before it starts a repository's MCP servers",
    unmet="every MCP server that a repository names starts unasked",
    consequence="it asks once about each server in .mcp.json",
)


def check(settings: ClaudeSettings, denied: Sequence[str]) -> Iterator[Finding]:
    yield from with_pass_if_earned(_findings(settings, denied), denied)
    message = "with -p it starts the servers in .mcp.json unasked, and it always runs hooks"
    yield limit(message, route=Route.PROGRAM, code="programs-start")


def _findings(settings: ClaudeSettings, denied: Sequence[str]) -> Iterator[Finding]:
    view = settings.view
    yield from _modes(settings)
    skills = [each.path for part in ("skills", "commands") for each in texts(settings, part)]
    headers = list(headers_with(view, skills, "allowed-tools"))
    yield from reading.unread(headers)
    granted = [Setting(("allowed-tools",), each.get("allowed-tools"), each) for each in headers]
    granted += _granted_by_manifests(settings)
    contained = _is_contained(settings)
    unasked_inside = sandbox.is_on(settings) and settings.value(options.UNASKED_IN_SANDBOX)
    if unasked_inside:
        yield from _hollow_sandbox(settings)
    for shell in _SHELLS:
        rules = list(_rules(settings, shell, granted))
        if shell == "Bash" and contained:
            unasked_inside = unasked_inside or any(e.kind == "shell" for e in open_rules(rules))
            rules = [each for each in rules if each.kind == "mcp"]
        yield from allowances(view, rules)
    yield from hooks.approving_hooks(view, integrations.entries(settings), _EVENTS, _SHELLS)
    if unasked_inside:
        yield from _ways_out(settings)
    # The action sets that key, but nobody is asked there anyway: it is the limit of a run with -p.
    by_the_action = view.env.get(options.STARTED_BY) == options.THE_ACTION and view.scope == "repo"
    if settings.value(options.ALL_PROJECT_SERVERS) is True and not by_the_action:
        yield _SERVERS_WAIT.check(settings)
    yield from from_any_folder(settings, lambda seen: _denials(seen, denied))


def _modes(settings: ClaudeSettings) -> Iterator[Finding]:
    may_bypass = settings.value(options.NO_BYPASS) != "disable"
    may_judge = settings.value(options.NO_AUTO_MODE) != "disable"
    if may_bypass:
        yield from modes.bypassing_flags(settings, SKIP)
    by_flag = modes.given(settings, MODE)[-1:]
    (mode,) = by_flag or [_mode_of_the_files(settings)]
    edits = [] if by_flag else settings.assign_option(options.MODE, "default")
    fix = Fix('set permissions.defaultMode to "default"', edits)
    no_auto_mode = Fix(
        'set permissions.disableAutoMode to "disable"',
        settings.assign_option(options.NO_AUTO_MODE, "disable"),
    )
    if mode.value == _BYPASS and may_bypass:
        yield modes.bypassed(mode, fix)
    elif mode.value == _AUTO and may_judge:
        yield modes.left_to_a_model(mode, fix if mode.layer else no_auto_mode)
    elif may_judge and settings.value(options.AUTO_MODE_IN_PLAN) is not False:
        if mode.value == _PLAN:
            yield modes.left_to_a_model(mode, no_auto_mode)
        else:
            yield limit(
                "in plan mode, which it enters unasked, a model approves its commands",
                no_auto_mode.made_unsafe("it asks a person instead"),
                route=Route.DEFAULT,
                ordinary=True,
                code="model-approves-in-plan",
            )
    # A plugin's subagent has no mode, so only the others count.
    subagents = [each.path for each in own_texts(settings, "agents")]
    headers = list(headers_with(settings.view, subagents, "permissionMode"))
    yield from reading.unread(headers)
    for header in headers:
        mode = Setting(("permissionMode",), header.get("permissionMode"), header)
        if mode.value == _BYPASS and may_bypass:
            yield modes.bypassed(mode)
        elif mode.value == _AUTO and may_judge:
            yield modes.left_to_a_model(mode, no_auto_mode)


def _mode_of_the_files(settings: ClaudeSettings) -> Setting:
    """Return the mode that it starts in. A repository cannot choose one that skips the asking."""
    mode = settings.option(options.MODE)
    layer_values = settings.per_layer(*options.MODE.key)
    outside = [e for e in layer_values if e.layer and e.layer.name not in OF_THE_REPOSITORY][-1:]
    if mode.value not in (_BYPASS, _AUTO):
        return mode
    if outside and outside[0].value == mode.value:
        return outside[0]
    return Setting(mode.key, _AUTO, None)


def _granted_by_manifests(settings: ClaudeSettings) -> Iterator[Setting]:
    """Yield the tools that a plugin's manifest, or its marketplace, allows to its commands."""
    for plugin in (each for each in plugins(settings) if not each.entry.off):
        own = [
            Declaration(e) for folder in plugin.folders for e in manifests(settings.view, folder)
        ]
        for declaration in (*own, *plugin.declarations):
            for key, commands in declaration.written("commands"):
                for name, command in reading.table(commands).items():
                    tools = reading.table(command).get("allowedTools")
                    yield Setting((*key, name, "allowedTools"), tools, declaration.layer)


def _rules(settings: ClaudeSettings, shell: str, granted: Sequence[Setting] = ()) -> Iterator[Rule]:
    """Yield the rules for one of its shell tools. Those for servers go with Bash."""
    for effect, written, layer, key, removable in _written(settings, granted):
        tool, pattern = call_form(written)
        if tool == shell or (tool == "*" and effect != "allow"):
            yield Rule(effect, pattern, layer, key, removable=removable)
        elif shell == "Bash" and (server := whole_server(tool)):
            yield Rule(effect, server, layer, key, kind="mcp", removable=removable)


def _written(
    settings: ClaudeSettings, granted: Sequence[Setting]
) -> Iterator[tuple[str, str, Layer | None, Key, bool]]:
    managed_only = settings.value(options.MANAGED_RULES_ONLY) is True
    for effect in EFFECTS:
        for key, value, layer in settings.per_layer("permissions", effect):
            if layer and (layer.name == "managed" or not managed_only):
                for index, written in enumerate(reading.items(value)):
                    yield effect, str(written), layer, (*key, index), True
    if managed_only:
        return
    for effect, flag in (("allow", ALLOW), ("deny", DENY)):
        for key, value, layer in modes.given(settings, flag):
            yield from ((effect, each, layer, key, False) for each in split_list(value))
    for key, value, layer in granted:
        yield from (("allow", each, layer, key, False) for each in split_list(value))


def _is_contained(settings: ClaudeSettings) -> bool:
    """Return whether no command of the Bash tool can run outside the sandbox."""
    codes = {each.code for each in sandbox.state(settings)}
    if settings.view.installed:
        codes.discard("sandbox-optional")  # it can start on this machine
    too_wide = any(sandboxes.too_wide(settings.view, settings.once(_openings)))
    return not (codes or settings.value(options.FILES_UNGUARDED) or too_wide)


def _openings(settings: ClaudeSettings) -> sandboxes.Openings:
    """Return where commands may write outside the project. It protects its own settings there."""
    found = dict[str, list[Place]]()
    for each in Sandbox(settings).opened():
        is_outside = not f"{each.path}/".startswith(f"{settings.view.anchors.root}/")
        if each.layer and each.path and is_outside:
            found.setdefault(each.path, []).append(each.layer.at(*each.option.key))
    return found


def _ways_out(settings: ClaudeSettings) -> Iterator[Finding]:
    """Yield the routes out of a sandbox in which any command runs unasked."""
    yield from sandboxes.further_folders(settings.view, settings.once(_openings))
    sockets = (options.ALL_SOCKETS, options.SOCKETS)
    if any(entry.value for each in sockets for entry in settings.per_layer(*each.key)):
        yield sandboxes.OPEN_SOCKETS


def _hollow_sandbox(settings: ClaudeSettings) -> Iterator[Finding]:
    yield from sandboxes.too_wide(settings.view, settings.once(_openings))
    unguarded = settings.option(options.FILES_UNGUARDED)
    if unguarded.value:
        fix = Fix("have the sandbox guard files", settings.assign(unguarded, False))
        yield fails(
            "it runs any command unasked in a sandbox that guards no files",
            unguarded.at(),
            fix.made_unsafe("commands write only in the project"),
            code="hollow-sandbox",
        )


def _denials(settings: ClaudeSettings, denied: Sequence[str]) -> Iterator[Finding]:
    if missing := undenied(denied, list(_rules(settings, "Bash"))):
        key = options.DENY_RULES.key
        target = settings.target(among=(each for each in settings.layers if each.takes(key)))
        edits = target.append(key, *map(_denial, missing)) if target else []
        yield not_denied(missing, edits)


def _denial(command: str) -> str:
    return f"Bash({command} *)"


def lock(settings: ClaudeSettings, denied: Sequence[str]) -> Iterator[Edit | Finding]:
    managed = settings.managed_file
    yield from (managed.set(option.key, value) for option, value in _LOCKS.items())
    missing = undenied(denied, list(_rules(settings, "Bash")))
    yield from managed.append(options.DENY_RULES.key, *map(_denial, missing))
    yield changes_work(
        "only the managed file's permission rules and hooks count from now on: people's and"
        " repositories' own, even their deny rules and the guard, must move into it",
        code="managed-only",
    )
    yield SERVERS_STILL_START
    if denied:
        yield OTHER_SPELLINGS
