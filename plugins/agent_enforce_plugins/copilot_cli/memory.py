"""`memory: off`."""

from collections.abc import Iterator

from agent_enforce.api import Finding, Fix, Key, Role, fails, holds, limit, unsupported
from agent_enforce_plugins.copilot_cli import scripts
from agent_enforce_plugins.copilot_cli.layers import CopilotSettings, same_folder
from agent_enforce_plugins.copilot_cli.validity import JSONC


def check(settings: CopilotSettings, want: object) -> Iterator[Finding]:
    yield from switched_off(settings, "memory is on")
    yield from _saved_approvals(settings)
    yield limit(
        "facts already stored stay on GitHub, where the cloud agent and code review use them;"
        " the repository's and the account's switches there need an attest rule"
    )


def switched_off(settings: CopilotSettings, otherwise: str) -> Iterator[Finding]:
    if launches := scripts.passing(settings.view, "--enable-memory"):
        message = "a script starts it with --enable-memory, which overrides every setting"
        yield fails(message, launches, advice="remove the flag; without it, -p runs have no memory")
    if not settings.view.installed:
        yield unsupported(
            "only each person's own settings can turn memory off",
            "run enforce --fix --user on each machine",
        )
        return
    memory = settings.get("memory", default=True)
    if memory.value is False:
        yield holds("memory is off", memory.at())
        return
    note = f"it is read only from {settings.view.show(settings.config_dir / 'settings.json')}"
    in_vain = [layer.at("memory", note=note) for layer in settings.written_in_vain("memory")]
    fix = Fix("set memory to false", settings.assign(memory, False))
    yield fails(otherwise, [*memory.at(), *in_vain], fix)


def _saved_approvals(settings: CopilotSettings) -> Iterator[Finding]:
    view = settings.view
    saved = view.layer(
        "approvals", settings.config_dir / "permissions-config.json", Role.USER, JSONC
    )
    if saved.rejection:
        yield limit(f"{saved.at().locate()} does not parse, so its approvals were not looked at")
    locations = saved.get("locations")
    blanket: list[Key] = [
        ("locations", folder, "tool_approvals", index)
        for folder in (locations if isinstance(locations, dict) else ())
        if same_folder(view, folder, view.main_root)
        if isinstance(approvals := saved.get("locations", folder, "tool_approvals"), list)
        for index, approval in enumerate(approvals)
        if isinstance(approval, dict) and approval.get("kind") == "memory"
    ]
    if blanket:
        yield fails(
            "a saved approval lets it store memories here unasked whenever memory is on",
            [saved.at(*key) for key in blanket],
            Fix("remove the saved memory approval", [saved.remove(key) for key in blanket[::-1]]),
        )


def lock(settings: CopilotSettings, want: object) -> Iterator[Finding]:
    yield limit(
        "the managed file cannot turn memory off; use the organisation's Copilot policy on GitHub"
    )
