"""`transcripts`. Nothing ever deletes a chat, so any limit means no recording."""

from collections.abc import Iterator

from agent_enforce.api import Edit, Finding, Fix, fails, holds, limit
from agent_enforce_plugins.qwen_code.layers import QwenSettings

_RECORDING, _LOGGING = ("general", "chatRecording"), ("model", "enableOpenAILogging")
_CLEANUP = ("general", "cleanupPeriodDays")
_FLAG = "--chat-recording overrides the setting"


def check(settings: QwenSettings, days: int | None) -> Iterator[Finding]:
    recording = settings.flag(*_RECORDING, default=True)
    if recording.value:
        fix = settings.switch_off(recording)._replace(unsafe=days is not None)
        in_vain = settings.get(*_CLEANUP).at("this does not cover chats")
        yield fails(
            "chats are recorded and never deleted", settings.blame(recording) + in_vain, fix
        )
    else:
        yield holds("chats are not recorded", recording.at())
        yield limit(f"earlier chats and the prompt log stay on disk, and {_FLAG}")
        yield limit("file history, subagent transcripts and debug logs stay for cleanupPeriodDays")
    logging = settings.flag(*_LOGGING, default=False)
    kept = settings.get("model", "openAILogRetentionDays", default=7)
    short = days is not None and type(kept.value) in (int, float) and 0 <= kept.value <= days
    if logging.value and not short:
        fix = settings.switch_off(logging)
        if days is not None:
            fix = Fix(f"set model.openAILogRetentionDays to {days}", settings.assign(kept, days))
        yield fails("every request is logged to logs/openai", settings.blame(logging), fix)


def lock(settings: QwenSettings, days: int | None) -> Iterator[Edit | Finding]:
    yield from settings.locked({_RECORDING: False, _LOGGING: False})
    if days is not None:
        yield limit("it has no retention for chats, so this switches recording off")
    yield limit(_FLAG)
