"""`approvals`. A deny rule beats an ask rule, and that beats an allow rule, from any layer."""

from collections.abc import Iterator, Sequence

from agent_enforce.api import Edit, Finding, Fix, Place, Route, Setting, changes_work, fails, limit
from agent_enforce_plugins._common.approvals import hooks, modes
from agent_enforce_plugins._common.approvals.headers import headers_with
from agent_enforce_plugins._common.approvals.rules import (
    OTHER_SPELLINGS,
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
from agent_enforce_plugins._common.gemini_family import approvals as shared
from agent_enforce_plugins._common.gemini_family.layers import extend
from agent_enforce_plugins._common.gemini_family.options import EXCLUDED_TOOLS
from agent_enforce_plugins._common.integrations import reading
from agent_enforce_plugins.qwen_code import integrations, options, prompts
from agent_enforce_plugins.qwen_code.extensions import brought
from agent_enforce_plugins.qwen_code.layers import QwenSettings

DENY = modes.flag("--exclude-tools", "--excludeTools", takes_many=True)
FLAGS = [*shared.FLAGS, DENY]

_SHELL = ("run_shell_command", "Bash", "Shell", "ShellTool")
_MONITOR = ("monitor", "Monitor", "MonitorTool")
_AGENT = ("agent", "Agent", "AgentTool", "task", "Task", "TaskTool")
_SKILL = ("skill", "Skill", "SkillTool")
_SKILLS_WITH_A_SHELL = ("batch", "extension-creator", "review", "simplify", "stuck")
_LISTS = (
    ("allow", options.ALLOW_RULES),
    ("allow", options.ALLOWED_TOOLS),
    ("ask", options.ASK_RULES),
    ("deny", options.DENY_RULES),
    ("deny", EXCLUDED_TOOLS),
)


def check(settings: QwenSettings, denied: Sequence[str]) -> Iterator[Finding]:
    return with_pass_if_earned(_findings(settings, denied), denied)


def _findings(settings: QwenSettings, denied: Sequence[str]) -> Iterator[Finding]:
    view, listed = settings.view, list(integrations.entries(settings))
    servers = shared.running_servers(listed)
    rules = [each for rule, text in _written(settings) for each in _parsed(rule, text)]
    skills = [*(each.path for each in prompts.skills(settings)), *brought(settings, "skills")]
    headers = list(headers_with(view, skills, "allowedTools"))
    yield from reading.unread(headers)
    for header in headers:
        for text in split_list(header.get("allowedTools")):
            rules += _parsed(Rule("allow", "*", header, ("allowedTools",), removable=False), text)
    in_container = shared.runs_in_a_sandbox(settings, options.WHOLE_SANDBOX)
    contained = in_container or bool(settings.option(options.EXECUTION_SANDBOX).value)
    if servers or not contained:
        yield from _modes(settings)
        yield from hooks.approving_hooks(view, listed, ["PermissionRequest"], (*_SHELL, *_MONITOR))
    yield from allowances(view, [each for each in rules if each.kind == "mcp" or not contained])
    any_command = Rule("allow", "*")
    if not contained and any_command in open_rules([any_command, *rules]):
        yield from _bundled_skills(settings)
    if in_container:
        yield shared.VARIABLE_ENDS_SANDBOX
    yield from shared.trusted(settings, servers)
    if missing := undenied(denied, rules):
        target = settings.target()
        edits = extend(target, options.DENY_RULES.key, map(_denial, missing)) if target else []
        mode = settings.reduced_mode
        yield not_denied(missing, edits, mode and f"unset {mode.key[-1]}, which drops all rules")


def _mode(settings: QwenSettings) -> tuple[Setting, str]:
    mode = shared.mode_by_flag(settings) or settings.option(options.MODE)
    return mode, settings.expand(str(mode.value)).strip().lower()


def _modes(settings: QwenSettings) -> Iterator[Finding]:
    mode, word = _mode(settings)
    edits = [] if shared.mode_by_flag(settings) else settings.assign_option(options.MODE, "default")
    fix = Fix('set tools.approvalMode to "default"', edits)
    if settings.trusted and (mode.value is True or word == "yolo"):
        yield modes.bypassed(mode, fix)
    elif settings.trusted and word == "auto":
        yield modes.left_to_a_model(mode, fix)
    for each in subagents_in_yolo(settings):
        yield modes.bypassed(each) if isinstance(each, Setting) else each


def subagents_in_yolo(settings: QwenSettings) -> Iterator[Setting | Finding]:
    """Yield each header's key that skips the asking, and a finding for a header that is unread."""
    subagents = [*prompts.subagents(settings), *brought(settings, "agents")]
    headers = list(headers_with(settings.view, subagents, "approvalMode", "permissionMode"))
    yield from reading.unread(headers)
    for header in headers:
        key = "approvalMode" if header.get("approvalMode") else "permissionMode"
        if header.get(key) in ("yolo", "bypassPermissions"):
            yield Setting((key,), header.get(key), header)


def _bundled_skills(settings: QwenSettings) -> Iterator[Finding]:
    """Yield a failure if the model may use, unasked, a skill that then approves every command."""
    if "bundled" in settings.strings(options.DISABLED_SKILL_LEVELS):
        return
    disabled = [name.strip().lower() for name in settings.strings(options.DISABLED_SKILLS)]
    written = [(rule, text.strip()) for rule, text in _written(settings)]
    approving = _in_auto_edit(settings, written)
    unasked, places = [], approving
    for name in (each for each in _SKILLS_WITH_A_SHELL if each not in disabled):
        spellings = [tool + rest for tool in _SKILL for rest in ("", "()", f"({name})")]
        rules = [rule for rule, text in written if text in spellings]
        effects = {rule.effect for rule in rules}
        if "deny" not in effects and (approving or effects == {"allow"}):
            unasked.append(name)
            places = places or [place for each in rules for place in each.at()]
    if unasked:
        target, denials = settings.target(), [f"Skill({name})" for name in unasked]
        edits = extend(target, options.DENY_RULES.key, denials) if target else []
        yield fails(
            f"it may use its bundled skill {unasked[0]} unasked, and then runs any command unasked",
            places,
            Fix("deny such skills", edits).made_unsafe("the model can no longer choose them"),
            f"add {', '.join(denials)} to permissions.deny",
            code="skill-opens-shell",
        )
    message = (
        "once a person approves a subagent, or a bundled skill such as review, it can run any"
        " command unasked"
    )
    yield limit(message, route=Route.PROGRAM, code="approved-skill-opens-shell")


def _in_auto_edit(settings: QwenSettings, written: list[tuple[Rule, str]]) -> list[Place]:
    """Return what puts it in auto-edit mode unasked, which approves a skill despite an ask rule.

    A subagent works in that mode too.
    """
    if not settings.trusted:
        return []
    mode, word = _mode(settings)
    if word in ("auto-edit", "auto_edit", "autoedit"):
        return mode.at()
    if any(rule.effect != "allow" and text in _AGENT for rule, text in written):
        return []
    naming = (rule for rule, text in written if call_form(text)[0] in _AGENT)
    return [place for rule in naming if rule.effect == "allow" for place in rule.at()]


def _written(settings: QwenSettings) -> Iterator[tuple[Rule, str]]:
    """Yield the effect and the place of each rule in the flags and settings, with its text."""
    for effect, flag in (("allow", shared.ALLOW), ("deny", DENY)):
        for key, value, layer in modes.given(settings, flag):
            for text in split_list(value):
                yield Rule(effect, "*", layer, key, removable=False), text
    for effect, option in _LISTS if not settings.reduced_mode else ():
        in_effect = settings.strings(option)
        for key, value, layer in settings.per_layer(*option.key):
            for index, written in enumerate(value if isinstance(value, list) else [value]):
                text = settings.expand(str(written))
                place = (*key, index) if isinstance(value, list) else key
                if text in in_effect:
                    yield Rule(effect, "*", layer, place), text


def _parsed(rule: Rule, text: str) -> list[Rule]:
    """Return the rule that the text stands for, if it is about the shell or a whole server.

    A rule for the shell binds the monitor tool too, and one with no wildcard is a prefix.
    """
    tool, pattern = call_form(text)
    if tool in _SHELL or (tool in _MONITOR and rule.effect == "allow"):
        return [rule._replace(pattern=pattern if "*" in pattern else f"{pattern} *")]
    server = whole_server(tool)
    return [rule._replace(kind="mcp", pattern=server)] if server else []


def _denial(command: str) -> str:
    return f"Bash({command} *)"


def lock(settings: QwenSettings, denied: Sequence[str]) -> Iterator[Edit | Finding]:
    system = settings.named("system")
    is_stricter = system.get(*options.MODE.key) == "plan"
    yield from settings.locked((options.MODE, "plan" if is_stricter else "default"))
    for option, wanted in (
        (options.ASK_RULES, ["Bash"]),
        (options.DENY_RULES, map(_denial, denied)),
    ):
        written = reading.items(system.get(*option.key))
        yield from system.append(option.key, *(each for each in wanted if each not in written))
    yield limit(
        "a repository can undo it, with a subagent in yolo mode, a PermissionRequest hook or a"
        " trusted MCP server; and nothing locks --yolo",
        route=Route.DEFAULT,
        code="repository-can-undo",
    )
    yield changes_work("every command now asks, whatever people allow", code="everything-asks")
    if denied:
        message = "a repository drops every deny rule with QWEN_CODE_SAFE_MODE in its .qwen/.env"
        yield limit(message, route=Route.FLAGS, code="safe-mode-drops-rules")
        yield OTHER_SPELLINGS
