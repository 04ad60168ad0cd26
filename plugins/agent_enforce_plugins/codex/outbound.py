"""`outbound: off`: analytics, content in telemetry, and the mining of outside content."""

from collections.abc import Iterator

from agent_enforce.api import Edit, Finding, Fix, Setting, fails, holds, limit, unknown
from agent_enforce_plugins.codex.memory import GENERATE
from agent_enforce_plugins.codex.settings import MEMORY_FLAG, CodexSettings

_ANALYTICS, _FEEDBACK = ("analytics", "enabled"), ("feedback", "enabled")
_PROMPTS, _OUTPUT = ("otel", "log_user_prompt"), ("otel", "tool_result", "max_bytes")
_EXTERNAL = ("memories", "disable_on_external_context")
_EXTERNAL_ALIAS = ("memories", "no_memories_if_mcp_or_web_search")
_LEFT_OPEN = "update checks, web search and MCP servers are not judged"


def check(settings: CodexSettings, want: object) -> Iterator[Finding]:
    analytics = settings.get(*_ANALYTICS, default=True)
    if analytics.value:
        fix = Fix("set analytics.enabled to false", settings.assign(analytics, False))
        yield fails("it sends usage analytics", settings.blame(analytics), fix)
    else:
        yield holds("it sends no usage analytics", analytics.at())
    feedback = settings.get(*_FEEDBACK, default=True)
    if feedback.value:
        fix = Fix("set feedback.enabled to false", settings.assign(feedback, False))
        yield limit("/feedback uploads a session when someone asks for that", fix)
    yield from _open_telemetry(settings)
    yield from _mining(settings)
    yield limit(_LEFT_OPEN)


def _open_telemetry(settings: CodexSettings) -> Iterator[Finding]:
    if settings.required("otel").value:
        yield unknown("the requirements hold [otel], whose effect there is not known")
    exporter, traces = (settings.get("otel", key) for key in ("exporter", "trace_exporter"))
    if exporter.value not in (None, "none"):
        prompts, output = settings.get(*_PROMPTS, default=False), settings.get(*_OUTPUT)
        if prompts.value:
            fix = Fix("set otel.log_user_prompt to false", settings.assign(prompts, False))
            yield fails("its telemetry carries prompts", prompts.at(), fix)
        if output.value != 0:
            fix = Fix("set otel.tool_result.max_bytes to 0", settings.assign(output, 0))
            yield fails("its telemetry carries command output", output.at() or exporter.at(), fix)
    if any(each.value not in (None, "none") for each in (exporter, traces)):
        yield limit("OpenTelemetry is on, and exports events, commands included, to your collector")


def _mining(settings: CodexSettings) -> Iterator[Finding]:
    """Any session with the feature on sends the marked chats of all repositories to be mined."""
    sessions = (settings, settings.in_another_repository())
    flags = [session.get(*MEMORY_FLAG, default=False) for session in sessions]
    on = next((flag for flag in flags if flag.value), None)
    external = _external(settings)
    if on and settings.get(*GENERATE, default=True).value and not external.value:
        edits = settings.assign(external._replace(key=_EXTERNAL), True)
        yield fails(
            "chats with web or MCP content are sent to be mined for memories",
            external.at() or on.at(),
            Fix("set memories.disable_on_external_context to true", edits),
        )


def _external(settings: CodexSettings) -> Setting:
    """From the highest layer with either name; in one file, the new name."""
    says = [*settings.says(*_EXTERNAL), *settings.says(*_EXTERNAL_ALIAS)]
    unset = Setting(_EXTERNAL, False, None)
    return max(says, key=lambda say: settings.rank(say.layer) if say.layer else 0, default=unset)


def lock(settings: CodexSettings, want: object) -> Iterator[Edit | Finding]:
    values = {_ANALYTICS: False, _FEEDBACK: False, _PROMPTS: False, _OUTPUT: 0, _EXTERNAL: True}
    yield from (settings.strongest_config.set(key, value) for key, value in values.items())
    yield from settings.weak_lock("each of these")
    yield limit(_LEFT_OPEN)
