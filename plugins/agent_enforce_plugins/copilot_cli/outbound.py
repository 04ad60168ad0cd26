"""`outbound: off`: session sync, and OpenTelemetry export."""

from collections.abc import Iterator

from agent_enforce.api import Edit, Finding, Fix, Place, fails, holds, limit, unsupported
from agent_enforce_plugins.copilot_cli import scripts
from agent_enforce_plugins.copilot_cli.layers import CopilotSettings

# Git has a --remote too, so that one counts only in Copilot's own command.
_SHARING_FLAGS = r"--share-gist|--remote-export|copilot(?:[^|;&\n]|(?<=\\)\n){0,400}?\s--remote"
_NO_SETTING = "its own usage telemetry stops only with --disable-client-telemetry at each start"


def check(settings: CopilotSettings, want: object) -> Iterator[Finding]:
    view = settings.view
    if launches := scripts.passing(view, _SHARING_FLAGS):
        yield fails(
            "a script has it send its session to GitHub", launches, advice="remove the flag"
        )
    if not view.installed:
        yield unsupported(
            "only each person's own settings can stop session sync",
            "run enforce --fix --user on each machine",
        )
        return
    if view.env.get("COPILOT_OFFLINE") == "true":
        yield holds("it is offline by COPILOT_OFFLINE", [Place(None, ("COPILOT_OFFLINE",))])
    else:
        yield _session_sync(settings)
        yield limit(_NO_SETTING)
    yield from _open_telemetry(settings)
    yield from settings.unseen_policy()


def _session_sync(settings: CopilotSettings) -> Finding:
    export, steering = settings.get("remoteExport", default=True), settings.get("remoteSessions")
    if steering.value:
        return fails(
            "sessions go to GitHub by remoteSessions",
            steering.at("this overrides remoteExport"),
            Fix("set remoteSessions to false", settings.assign(steering, False), unsafe=True),
        )
    for switch in (export, steering):
        if switch.value is False:
            return holds("session sync is off", switch.at())
    fix = Fix("set remoteExport to false", settings.assign(export, False))
    return fails("sessions are synced to GitHub", export.at(), fix)


def _open_telemetry(settings: CopilotSettings) -> Iterator[Finding]:
    env, managed = settings.view.env, settings.get("telemetry", "enabled")
    endpoint = settings.get("telemetry", "endpoint")
    if managed.value or (managed.value is None and endpoint.value):
        yield fails("the managed settings export OpenTelemetry", managed.at() or endpoint.at())
    switches = ["OTEL_EXPORTER_OTLP_ENDPOINT"] * bool(env.get("OTEL_EXPORTER_OTLP_ENDPOINT"))
    to_a_file = env.get("COPILOT_OTEL_FILE_EXPORTER_PATH") and (
        env.get("COPILOT_OTEL_EXPORTER_TYPE") != "otlp-http"
    )
    if env.get("COPILOT_OTEL_ENABLED", "").lower() in ("true", "1") and not to_a_file:
        switches.append("COPILOT_OTEL_ENABLED")
    if switches:
        prompts = (
            env.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "").lower() == "true"
            or settings.get("telemetry", "captureContent").value
            or settings.get("telemetry", "capture", "prompts").value
        )
        message = "it exports OpenTelemetry" + ", prompts included" * bool(prompts)
        yield fails(message, [Place(None, (name,)) for name in switches])


def lock(settings: CopilotSettings, want: object) -> Iterator[Edit | Finding]:
    yield settings.managed_file.set(("remoteControl", "mode"), "disabled")
    yield settings.managed_file.set(("telemetry", "enabled"), False)
    yield limit(
        "the managed file cannot stop session sync; use the organisation's policy on GitHub"
    )
    yield limit(_NO_SETTING)
