"""Usage statistics and OpenTelemetry, which the two tools set up with the same keys."""

from collections.abc import Iterator

from agent_enforce.api import Finding, Fix, Key, Setting, fails, holds, limit
from agent_enforce_plugins._common.gemini_family.layers import FamilySettings

STATISTICS = ("privacy", "usageStatisticsEnabled")
TELEMETRY_OFF: dict[Key, bool] = {
    STATISTICS: False,
    ("telemetry", "enabled"): False,
    ("telemetry", "logPrompts"): False,
}


def overridable(settings: FamilySettings, variable: str, *key: str, default: bool) -> Setting:
    """A switch that a variable beats in every layer."""
    override = settings.variable(variable)
    if override.value is None:
        return settings.flag(*key, default=default)
    return override._replace(value=override.value in ("true", "1"))


def forced(switch: Setting) -> str:
    return f", forced by {switch.key[-1]}" if switch.key[0] == "env" else ""


def statistics(settings: FamilySettings, switch: Setting, receiver: str) -> Finding:
    if switch.value:
        fix = settings.switch_off(switch)
        message = f"usage statistics go to {receiver}{forced(switch)}"
        return fails(message, settings.blame(switch), fix)
    return holds("no usage statistics or prompts are sent", switch.at())


def telemetry(settings: FamilySettings, prefix: str, *carriers: Setting) -> Iterator[Finding]:
    """`carriers` are further switches that put the conversation into the telemetry."""
    enabled = overridable(settings, f"{prefix}_ENABLED", "telemetry", "enabled", default=False)
    prompts = overridable(
        settings, f"{prefix}_LOG_PROMPTS", "telemetry", "logPrompts", default=True
    )
    if not enabled.value:
        return
    if _text(settings, prefix, "outfile") and _text(settings, prefix, "target") != "gcp":
        yield limit("telemetry is on, and goes to a local file")
        return
    carrying = [each for each in (prompts, *carriers) if each.value]
    for switch in carrying:
        fix: Fix = settings.switch_off(switch)
        yield fails(
            f"telemetry carries prompts ({switch.key[-1]})",
            [*switch.at(), *enabled.at()],
            fix if fix.edits else settings.switch_off(enabled)._replace(unsafe=True),
        )
    if not carrying:
        yield limit("telemetry is on, without prompts")


def _text(settings: FamilySettings, prefix: str, key: str) -> object:
    override = settings.variable(f"{prefix}_{key.upper()}").value
    return settings.get("telemetry", key).value if override is None else override
