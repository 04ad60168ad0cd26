"""`approvals`. Only a managed file or a flag can make it ask for a command or refuse one."""

from collections.abc import Iterator, Sequence

from agent_enforce.api import (
    Edit,
    Finding,
    Fix,
    Integration,
    Layer,
    Listed,
    Route,
    Setting,
    View,
    changes_work,
    limit,
    unknown,
    unsupported,
)
from agent_enforce_plugins._common.approvals import hooks, modes, sandboxes
from agent_enforce_plugins._common.approvals.commands import reach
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
    with_pass_if_earned,
)
from agent_enforce_plugins._common.integrations import reading
from agent_enforce_plugins._common.integrations.reading import items
from agent_enforce_plugins.copilot_cli import (
    extensions,
    folders,
    integrations,
    options,
    plugins,
    saved_approvals,
)
from agent_enforce_plugins.copilot_cli.read_lock import workspace_reads
from agent_enforce_plugins.copilot_cli.sandbox import Sandbox
from agent_enforce_plugins.copilot_cli.settings import CopilotSettings

ALLOW_ALL = [
    modes.flag(name, takes_value=False) for name in ("--allow-all", "--allow-all-tools", "--yolo")
]
ASSISTED = modes.flag("--assisted-approval", takes_value=False)
ALLOW = modes.flag("--allow-tool", takes_many=True)
DENY = modes.flag("--deny-tool", takes_many=True)
FLAGS = [*ALLOW_ALL, ASSISTED, ALLOW, DENY]

_SHELLS = ("shell", "bash", "powershell")
_OTHER_KINDS = ("read", "write", "url", "memory")
_EVENTS = ("preToolUse", "permissionRequest")
_ON = ("true", "1", "yes", "on", "y")
_ALLOW_ALL_VARIABLE, _ASSISTED_VARIABLE = "COPILOT_ALLOW_ALL", "COPILOT_ASSISTED_APPROVAL"
_EXPORT = "have an administrator deploy the files of `enforce export`"


def check(settings: CopilotSettings, denied: Sequence[str]) -> Iterator[Finding]:
    yield from with_pass_if_earned(_findings(settings, denied), denied)
    yield settings.unseen_policy()


def _findings(settings: CopilotSettings, denied: Sequence[str]) -> Iterator[Finding]:
    view, saved = settings.view, saved_approvals.file(settings)
    skills = [*folders.skills(settings), *folders.commands(view), *plugins.texts(settings)]
    headers = list(headers_with(view, skills, "allowed-tools"))
    yield from reading.unread([saved, *headers])
    rules = [*_managed(settings), *_of_flags(settings), *_saved_rules(view, saved)]
    contained = settings.option(options.SANDBOX).value and not settings.option(options.BYPASS).value
    yield from _modes(settings)
    yield from allowances(view, [each for each in rules if each.kind == "mcp" or not contained])
    if not contained:
        yield from _of_skills(headers, rules)
    elif _opens_the_shell(rules):
        yield from _hollow_sandbox(settings)
    listed = list(integrations.entries(settings))
    yield from hooks.approving_hooks(view, listed, _EVENTS, _SHELLS)
    yield from _of_extensions(view, listed, saved)
    if missing := undenied(denied, rules):
        if view.installed:
            yield not_denied(missing, [], _EXPORT)
        else:
            message = "only a managed file or a flag can deny a command"
            yield unsupported(message, _EXPORT, code="managed-file-only")


def _opens_the_shell(rules: list[Rule]) -> bool:
    reaches = (reach(each.pattern) for each in open_rules(rules) if each.kind == "shell")
    return any(each and each.by_design for each in reaches)


def _hollow_sandbox(settings: CopilotSettings) -> Iterator[Finding]:
    """Yield the ways in which a command that runs unasked can have the next one run outside."""
    view, granted = settings.view, settings.option(options.WRITABLE_PATHS)
    openings = {path: granted.at() for path in Sandbox(settings).writable}
    own = [settings.config_dir.as_posix(), "/etc/github-copilot"]
    yield from sandboxes.too_wide(view, openings, own)
    yield from sandboxes.further_folders(view, openings)
    message = "commands write unasked in .github/hooks, whose hooks later run outside the sandbox"
    yield limit(message, route=Route.SHELL, ordinary=True, code="sandbox-writes-hooks")


def _of_extensions(view: View, listed: list[Listed], saved: Layer) -> Iterator[Finding]:
    """Yield an `unknown` for each saved approval that lets an extension answer for the person."""
    running = (each for each in listed if isinstance(each, Integration) and not each.off)
    if not any(each.layer.name == extensions.LAYER for each in running):
        return
    for key, approval in saved_approvals.of_this_repository(view, saved):
        if approval.get("kind") == "extension-permission-access":
            name = str(approval.get("extensionName"))
            yield unknown(
                f"the extension {name} may approve commands, and enforce does not follow its code",
                "remove its saved approval, or check it and add an exception for this rule",
                places=[saved.at(*key)],
                code="code-may-approve",
                subject=name,
            )


def _of_skills(headers: list[Layer], rules: list[Rule]) -> Iterator[Finding]:
    """Yield an `unknown` for each skill whose allowed tools let any command run.

    The docs say that a skill's list approves a command, but with -p it was seen not to.
    """
    stops = [each for each in rules if each.effect != "allow"]
    for header in headers:
        rule = Rule("allow", "*", header, ("allowed-tools",))
        own = [e for text in split_list(header.get(*rule.key)) for e in _parsed(rule, text)]
        if header.document and _opens_the_shell([*own, *stops]):
            yield unknown(
                "a skill lists the shell among its allowed tools, which may then run unasked",
                "allow single commands instead",
                places=rule.at(),
                code="skill-may-approve",
                subject=header.document.shown,
            )


def _modes(settings: CopilotSettings) -> Iterator[Finding]:
    mode = settings.option(options.MODE)
    fix = Fix('set defaultPermissionMode to "manual"', settings.assign(mode, "manual"))
    if settings.option(options.NO_BYPASS).value != "disable":
        yield from modes.bypassing_flags(settings, *ALLOW_ALL)
        yield from map(modes.bypassed, _if_on(settings, _ALLOW_ALL_VARIABLE))
        if mode.value == "allow-all":
            yield modes.bypassed(mode, fix)
    if settings.option(options.NO_ASSISTED).value is not True:
        yield from map(modes.left_to_a_model, modes.given(settings, ASSISTED)[-1:])
        yield from map(modes.left_to_a_model, _if_on(settings, _ASSISTED_VARIABLE))
        if mode.value == "assisted":
            yield modes.left_to_a_model(mode, fix)


def mode_variables(settings: CopilotSettings) -> Iterator[Setting]:
    """Yield the variables that choose a mode, unless a managed setting bars that mode."""
    if settings.option(options.NO_BYPASS).value != "disable":
        yield from _if_on(settings, _ALLOW_ALL_VARIABLE)
    if settings.option(options.NO_ASSISTED).value is not True:
        yield from _if_on(settings, _ASSISTED_VARIABLE)


def _if_on(settings: CopilotSettings, name: str) -> list[Setting]:
    variable = settings.variable(name)
    return [variable] if str(variable.value).strip().lower() in _ON else []


def _managed(settings: CopilotSettings) -> Iterator[Rule]:
    for effect in EFFECTS:
        key, value, layer = settings.get("permissions", effect)
        for index, text in enumerate(items(value)):
            tool, pattern = call_form(text)
            rule = Rule(effect, pattern, layer, (*key, index))
            server, _, name = pattern.partition("/")
            if tool.lower() in _SHELLS:
                is_name = effect == "allow" and "*" not in pattern
                yield rule._replace(pattern=f"{pattern} *") if is_name else rule
            elif tool.lower() == "mcp" and name in ("", "*"):
                yield rule._replace(kind="mcp", pattern=server)


def _of_flags(settings: CopilotSettings) -> Iterator[Rule]:
    for effect, flag in (("allow", ALLOW), ("deny", DENY)):
        for key, value, layer in modes.given(settings, flag):
            for text in split_list(value):
                yield from _parsed(Rule(effect, "*", layer, key, removable=False), text)


def _parsed(rule: Rule, text: str) -> Iterator[Rule]:
    """Yield the rule for `shell(git push)` or `SERVER`. A command goes by its name alone."""
    tool, pattern = call_form(text)
    if tool.lower() in _SHELLS or tool == "*":
        yield rule._replace(pattern=pattern if "*" in pattern else f"{pattern} *")
    elif pattern == "*" and tool.lower() not in _OTHER_KINDS:
        yield rule._replace(kind="mcp", pattern=tool)


def _saved_rules(view: View, saved: Layer) -> Iterator[Rule]:
    for key, approval in saved_approvals.of_this_repository(view, saved):
        if approval.get("kind") == "mcp" and not approval.get("toolName"):
            yield Rule("allow", str(approval.get("serverName")), saved, key, "mcp")
        for number, name in enumerate(items(approval.get("commandIdentifiers"))):
            place = (*key, "commandIdentifiers", number)
            yield from _parsed(Rule("allow", "*", saved, place), f"shell({name})")


def lock(settings: CopilotSettings, denied: Sequence[str]) -> Iterator[Edit | Finding]:
    managed = settings.managed_file
    yield managed.set(options.NO_BYPASS.key, "disable")
    yield managed.set(options.NO_ASSISTED.key, True)
    yield managed.set(options.MANAGED_HOOKS_ONLY.key, True)
    for option, wanted in (
        (options.ASK_RULES, ["Shell(*)"]),
        (options.DENY_RULES, [f"Shell({each} *)" for each in denied]),
    ):
        written = items(managed.get(*option.key))
        yield from managed.append(option.key, *(each for each in wanted if each not in written))
    yield from workspace_reads(managed)
    yield changes_work(
        "every command and edit now asks, so a run with -p has none; only managed hooks run, so"
        " the guard must come from this export too",
        code="everything-asks",
    )
    yield SERVERS_STILL_START
    if denied:
        yield OTHER_SPELLINGS
