"""What takes the effect of a key away, where that depends on its value or on another file."""

from collections.abc import Iterator

from agent_enforce.api import Finding, Integration, Key, Setting, dotted, unknown
from agent_enforce_plugins.copilot_cli import approvals, integrations, options
from agent_enforce_plugins.copilot_cli.settings import CopilotSettings


def overrides(settings: CopilotSettings, key: Key) -> Iterator[Setting | Finding]:
    if key == options.MODE.key:
        yield from approvals.mode_variables(settings)
    elif key == options.NO_HOOKS.key and settings.option(options.NO_HOOKS).value is True:
        for each in integrations.entries(settings):
            if isinstance(each, Integration) and each.kind == "hook" and not each.off:
                yield unknown(
                    f"a hook for {each.label} runs in spite of disableAllHooks",
                    "deny hooks with an integrations rule",
                    places=[each.layer.at(*each.key)],
                    code="hook-still-runs",
                    subject=each.label,
                )
    elif key[0] == "sandbox" and key[1:] not in ((), ("enabled",)):
        sandbox = settings.option(options.SANDBOX)
        if not sandbox.value:
            yield unknown(
                f"{dotted(key)} does nothing while the sandbox is off",
                "set sandbox.enabled to true",
                places=sandbox.at(),
                code="sandbox-off",
                subject=dotted(key),
            )
