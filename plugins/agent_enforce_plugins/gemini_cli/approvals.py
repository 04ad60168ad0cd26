"""`approvals`. Settings and policy files all become rules, and the highest priority wins."""

from collections.abc import Iterator, Sequence
from typing import Any

from agent_enforce.api import Edit, Finding, Route, changes_work, fails, limit, unsupported
from agent_enforce_plugins._common.approvals import modes
from agent_enforce_plugins._common.approvals.rules import (
    OTHER_SPELLINGS,
    Rule,
    allowances,
    not_denied,
    open_rules,
    server_trusted,
    undenied,
    with_pass_if_earned,
)
from agent_enforce_plugins._common.gemini_family import approvals as shared
from agent_enforce_plugins.gemini_cli import command_rules, integrations, options
from agent_enforce_plugins.gemini_cli.command_rules import SHELL
from agent_enforce_plugins.gemini_cli.layers import GeminiSettings
from agent_enforce_plugins.gemini_cli.policy_files import ADMIN_TIER, policy_files
from agent_enforce_plugins.gemini_cli.policy_rules import Engine, add_rules, lock_rules

FLAGS = [*shared.FLAGS, command_rules.SERVER_NAMES]

_ASKING = [
    {"toolName": SHELL, "decision": "ask_user"},
    {"toolName": "*", "mcpName": "*", "decision": "ask_user"},
]
_ASKING_PRIORITY = 900
_ENTER_PLAN, _EXIT_PLAN = "enter_plan_mode", "exit_plan_mode"


def check(settings: GeminiSettings, denied: Sequence[str]) -> Iterator[Finding]:
    return with_pass_if_earned(_findings(settings, denied), denied)


def _findings(settings: GeminiSettings, denied: Sequence[str]) -> Iterator[Finding]:
    found = list(command_rules.rules(settings))
    rules = [each for each in found if isinstance(each, Rule)]
    servers = shared.running_servers(integrations.entries(settings))
    in_container = shared.runs_in_a_sandbox(settings, options.WHOLE_SANDBOX)

    def stands(name: str | None, priority: int) -> bool:
        """Return whether an allowance for this server, or for the shell, would have effect."""
        rule = Rule("allow", name or "*", kind="mcp" if name else "shell", priority=priority)
        return rule in open_rules([rule, *rules])

    reached = [each.label for each in servers] + ([] if in_container else [None])
    if any(stands(each, command_rules.YOLO_PRIORITY) for each in reached):
        yield from ways_into_yolo(settings)
    # The sandbox for tools does not count, since a command can ask it for more.
    if in_container:
        yield from allowances(settings.view, [each for each in rules if each.kind == "mcp"])
    else:
        yield from allowances(settings.view, rules)
        yield from (each for each in found if isinstance(each, Finding))
    if in_container:
        yield shared.VARIABLE_ENDS_SANDBOX
    yield from shared.trusted(
        settings, (each for each in servers if stands(each.label, command_rules.TRUST_PRIORITY))
    )
    headless = settings.option(options.HEADLESS_TRUST)
    if headless.value and any(stands(e.label, command_rules.HEADLESS_PRIORITY) for e in servers):
        fix = settings.switch_off(options.HEADLESS_TRUST, "a run with -p loses their tools")
        yield server_trusted("*", headless.at(), fix)
    if missing := undenied(denied, rules):
        yield not_denied(missing, add_rules(settings, "", _denials(missing)).edits)


def ways_into_yolo(settings: GeminiSettings) -> Iterator[Finding]:
    """Yield a failure for the flag, or else for plan mode.

    With nobody to ask, the model approves its own plan, and yolo mode follows in spite of its lock.
    """
    by_flag = shared.mode_by_flag(settings)
    if by_flag and by_flag.value in (True, "yolo") and not settings.is_on(options.NO_YOLO):
        yield modes.bypassed(by_flag)
        return
    mode = by_flag or settings.option(options.START_MODE)
    starts_planning = settings.expand(str(mode.value)) == "plan"
    steps = [_EXIT_PLAN] if starts_planning else [_ENTER_PLAN, _EXIT_PLAN]
    engine = Engine(settings, headless=True)
    if (
        settings.trusted
        and settings.is_on(options.PLAN_MODE)
        and not any(map(engine.refuses, steps))
    ):
        rule = {"toolName": steps[0], "decision": "deny", "priority": 999, "interactive": False}
        fix = add_rules(settings, f"refuse {steps[0]} in a run with -p", [rule])
        yield fails(
            "in a run with -p it approves its own plan, and then runs any command unasked",
            mode.at() if starts_planning else (),
            fix.made_unsafe("such a run cannot carry out its plan") if starts_planning else fix,
            "set general.plan.enabled to false",
            code="plan-ends-in-yolo",
        )


def _denials(commands: Sequence[str]) -> list[dict[str, Any]]:
    rule = {"toolName": SHELL, "decision": "deny", "priority": 999}
    return [rule | {"commandPrefix": each} for each in commands]


def _below_their_denials(settings: GeminiSettings) -> int | None:
    """Return the priority at which to ask, since a denial has no precedence of its own."""
    rules = (each for each in command_rules.rules(settings) if isinstance(each, Rule))
    if any(each.effect == "deny" and each.priority < 1000 * ADMIN_TIER for each in rules):
        return None
    files = (file for _, file in policy_files(settings) if file.active)
    written = (fields for file in files for fields in file.get("rule", default=[]))
    below = [fields["priority"] - 1 for fields in written if fields["decision"] == "deny"]
    priority: int = min([_ASKING_PRIORITY, *below])
    return priority if priority >= 0 else None


def lock(settings: GeminiSettings, denied: Sequence[str]) -> Iterator[Edit | Finding]:
    yield from settings.locked((options.NO_YOLO, True))
    priority = _below_their_denials(settings)
    if priority is None:
        message = "a rule that asks would outrank a denial in the managed settings"
        advice = "write that denial in the system's policies folder, at a priority above 0"
        yield unsupported(message, advice, code="would-loosen")
        yield from lock_rules(settings, _denials(denied))
        return
    asking = [each | {"priority": priority} for each in _ASKING]
    yield from lock_rules(settings, [*asking, *_denials(denied)])
    yield changes_work(
        "every command and MCP tool now asks, whatever people's own rules allow or deny, so a run"
        " with -p has none, and one with --yolo does not start",
        code="everything-asks",
    )
    message = "a file in the system's policies folder switches adminPolicyPaths off"
    yield limit(message, route=Route.OTHER, code="admin-paths-off")
    if denied:
        yield OTHER_SPELLINGS
