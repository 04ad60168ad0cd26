"""`memory: off`."""

from collections.abc import Iterator

from agent_enforce.api import Edit, Finding, Fix, fails, holds, limit
from agent_enforce_plugins.claude_code.layers import ClaudeSettings, from_any_folder, switch

DISABLE = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"


def check(settings: ClaudeSettings, want: object) -> Iterator[Finding]:
    yield from from_any_folder(settings, lambda start: [is_off(start)])
    yield limit("notes already saved stay on disk, where the agent can still read and write them")


def is_off(settings: ClaudeSettings) -> Finding:
    enabled = settings.get("autoMemoryEnabled", default=True)
    variable = settings.variable(DISABLE)
    disabled = switch(variable.value)
    if disabled:
        return holds(f"auto memory is off by {DISABLE}", variable.at())
    for mode in ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"):
        if switch(settings.variable(mode).value):
            return holds(f"auto memory is off by {mode}", settings.variable(mode).at())
    by_variable = Fix(f'set env.{DISABLE} to "1"', settings.assign(variable, "1"))
    if disabled is False:
        places = variable.at("a false value turns memory on, whatever autoMemoryEnabled says")
        return fails(f"auto memory is forced on by {DISABLE}", places, by_variable)
    if enabled.value is False:
        return holds("auto memory is off", enabled.at())
    by_key = Fix("set autoMemoryEnabled to false", settings.assign(enabled, False))
    message = "auto memory is on" if enabled.layer else "auto memory is on by default"
    return fails(message, settings.blame(enabled), by_key if by_key.edits else by_variable)


def lock(settings: ClaudeSettings, want: object) -> Iterator[Edit]:
    """The key alone is no lock: the variable, set in any layer, would beat it."""
    yield settings.managed_file.set(("autoMemoryEnabled",), False)
    yield settings.managed_file.set(("env", DISABLE), "1")
