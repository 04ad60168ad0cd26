"""Whether Claude Code's auto memory is off."""

from agent_enforce.api import Finding, Fix, fails, holds
from agent_enforce_plugins.claude_code import options
from agent_enforce_plugins.claude_code.settings import ClaudeSettings


def is_off(settings: ClaudeSettings) -> Finding:
    enabled, disabled = map(settings.option, (options.AUTO_MEMORY, options.NO_AUTO_MEMORY))
    for variable in (disabled, *map(settings.option, (options.BARE_MODE, options.SAFE_MODE))):
        if variable.value:
            return holds(f"auto memory is off by {variable.key[-1]}", variable.at())
    name = disabled.key[-1]
    by_variable = Fix(f'set env.{name} to "1"', settings.assign(disabled, "1"))
    if disabled.value is False:
        places = disabled.at("a false value turns memory on, whatever autoMemoryEnabled says")
        return fails(f"auto memory is forced on by {name}", places, by_variable, code="forced-on")
    if enabled.value is False:
        return holds("auto memory is off", enabled.at())
    by_key = Fix("set autoMemoryEnabled to false", settings.assign(enabled, False))
    message = "auto memory is on" if enabled.layer else "auto memory is on by default"
    fix = by_key if by_key.edits else by_variable
    return fails(message, settings.blame(enabled), fix, code="auto-memory-on")
