"""`hide-env`. The sandbox swaps a variable for a placeholder, by its exact name."""

from collections.abc import Iterator

from agent_enforce.api import Finding, HiddenNames, Place, fails, holds, limit, unknown, unsupported
from agent_enforce_plugins.copilot_cli.layers import CopilotSettings
from agent_enforce_plugins.copilot_cli.sandbox import Sandbox

MASKED = ("sandbox", "credentials", "envVars")

_ALWAYS_STRIPPED = (
    "ANTHROPIC_API_KEY",
    "AZURE_OPENAI_API_KEY",
    "COPILOT_GITHUB_TOKEN",
    "COPILOT_PROVIDER_API_KEY",
    "COPILOT_PROVIDER_BEARER_TOKEN",
    "GITHUB_PERSONAL_ACCESS_TOKEN",
    "OPENAI_API_KEY",
)
_HIDDEN_BY_ANY_SANDBOX = ("GH_TOKEN", "GITHUB_TOKEN")
# An entry must name a host that gets the real value. No host can have this name (RFC 2606).
_NO_HOST = {"injectHosts": ["nowhere.invalid"]}


def check(settings: CopilotSettings, names: HiddenNames) -> Iterator[Finding]:
    view = settings.view
    exposed = [name for name in names.exact(view.env) if name not in _ALWAYS_STRIPPED]
    if not view.installed and (exposed or names.wildcards):
        yield unsupported(
            "only each person's own sandbox settings can hide a variable",
            "check each machine, and start it with --secret-env-vars=NAME,NAME in scripts",
        )
        return
    yield from _masking(settings, exposed) if exposed else [holds("no such variable is passed on")]
    if names.wildcards:
        listed = ", ".join(names.wildcards)
        yield limit(f"it takes exact names, so {listed} was judged by the variables set now")
    if settings.get("bashEnv").value and view.env.get("BASH_ENV"):
        yield unknown("bashEnv lets the BASH_ENV script export any variable again", "turn it off")


def _masking(settings: CopilotSettings, exposed: list[str]) -> Iterator[Finding]:
    sandbox, masked = Sandbox(settings), settings.get(*MASKED, default={})
    unlisted = [name for name in exposed if name not in (*masked.value, *_HIDDEN_BY_ANY_SANDBOX)]
    visible = unlisted if sandbox.enabled.value else exposed
    if not visible:
        yield holds(f"its sandbox masks {', '.join(exposed)}", masked.at() or sandbox.enabled.at())
        yield from sandbox.limits()
        return
    idle = masked.at("this does nothing until sandbox.enabled is true") * (visible != unlisted)
    edits = [settings.user.set((*MASKED, name), _NO_HOST) for name in unlisted]
    yield fails(
        f"its commands can see {', '.join(visible)}",
        [*idle, *(Place(None, (name,)) for name in visible if name in settings.view.env)],
        sandbox.fix(f"mask {', '.join(visible)}", edits),
        sandbox.advice,
    )


def lock(settings: CopilotSettings, names: HiddenNames) -> Iterator[Finding]:
    yield limit("the managed file cannot mask a variable; only each person's own settings can")
