"""What takes the effect of a key away, where that depends on a value or on another file."""

from collections.abc import Iterator

from agent_enforce.api import Finding, Key, Setting
from agent_enforce_plugins._common.gemini_family.overrides import stopped_hooks, voided
from agent_enforce_plugins.gemini_cli import integrations, options
from agent_enforce_plugins.gemini_cli.approvals import ways_into_yolo
from agent_enforce_plugins.gemini_cli.hide_env import hides
from agent_enforce_plugins.gemini_cli.layers import GeminiSettings
from agent_enforce_plugins.gemini_cli.transcripts import cleans_up

_RETENTION = (options.MAX_AGE.key, options.MAX_COUNT.key, options.CLEAN_UP.key)


def overrides(settings: GeminiSettings, key: Key) -> Iterator[Setting | Finding]:
    own = settings.get(*map(str, key))
    if not own.value and key != options.MAX_AGE.key:  # which has a default
        return
    if key[0] == "hooks":
        yield from stopped_hooks(integrations.entries(settings), key)
    elif key in _RETENTION and not cleans_up(settings):
        advice = "switch general.sessionRetention on, with a maxAge of at least minRetention"
        yield voided(own, "the clean-up of chats does not run", advice)
    elif key == options.BLOCKED_VARIABLES.key:
        if not settings.is_on(options.REDACTION):
            yield voided(own, "redaction is off", "write a hide-env rule, whose fix switches it on")
        elif seen := [
            name
            for name in settings.strings(options.BLOCKED_VARIABLES)
            if not hides(settings, name)
        ]:
            yield voided(own, f"commands still see {seen[0]}", "write a hide-env rule")
    elif key == options.START_MODE.key:
        if own.value == "plan" and not settings.is_on(options.PLAN_MODE):
            yield voided(own, "plan mode is off", "set general.plan.enabled to true")
    elif key == options.NO_YOLO.key and settings.is_on(options.NO_YOLO):
        advice = "set general.plan.enabled to false, or fix an approvals rule"
        yield from (voided(own, each.message, advice) for each in ways_into_yolo(settings))
