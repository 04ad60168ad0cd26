"""`transcripts`. Recording cannot be stopped, and a mistake in its retention keeps all."""

import re
from collections.abc import Iterator

from agent_enforce.api import Edit, Finding, Fix, Setting, fails, holds, limit, unsupported
from agent_enforce_plugins.gemini_cli.layers import GeminiSettings, load

_RETENTION = ("general", "sessionRetention")
_HOURS = {"h": 1, "d": 24, "w": 7 * 24, "m": 30 * 24}
_NO_SWITCH = unsupported(
    "no setting stops it from recording chats",
    "demand {max-days: 1}, or point GEMINI_CLI_HOME at a folder that is thrown away",
)


def check(settings: GeminiSettings, days: int | None) -> Iterator[Finding]:
    if days is None:
        yield _NO_SWITCH
        return
    # The defaults are a layer like any other, which a null erases.
    tables = [*settings.says("general"), *settings.says(*_RETENTION)]
    intact = all(isinstance(say.value, dict) for say in tables)
    enabled = settings.get(*_RETENTION, "enabled", default=intact)
    age = settings.get(*_RETENTION, "maxAge", default="30d" if intact else None)
    floor = settings.get(*_RETENTION, "minRetention", default="1d")
    count = settings.get(*_RETENTION, "maxCount", default=1)
    hours = _hours(age.value)
    if enabled.value in (False, None, ""):
        yield _failure(settings, "old chats are never deleted", enabled, True)
    if not hours or hours > days * 24:
        message = f"chats are kept for {age.value}" if hours else "chats have no valid maxAge"
        yield _failure(settings, message, age, _shortest(settings, days))
    elif hours < (_hours(floor.value) or 24):
        message = "maxAge is below minRetention, which switches the clean-up off"
        yield _failure(settings, message, floor, age.value, age)
    else:
        yield holds(f"chats are deleted after {age.value}", age.at())
        yield limit("a project's chats are deleted only when it starts there again")
        yield limit("its prompt log, shell history and checkpoints have no retention")
    if not re.fullmatch(r"[1-9]\d*(\.\d+)?", str(count.value)):
        fix = [count.layer.remove(count.key)] if count.layer else []
        message = "a maxCount below 1 switches the clean-up off"
        yield fails(message, count.at(), Fix("remove maxCount", fix))


def _hours(period: object) -> int:
    """0 if it is none that Gemini CLI takes."""
    found = re.fullmatch(r"([0-9]{1,9})([hdwm])", period) if isinstance(period, str) else None
    return int(found[1]) * _HOURS[found[2]] if found else 0


def _shortest(settings: GeminiSettings, days: int) -> str:
    """The repository's value replaces the user's, which may be the stricter one."""
    own = load(settings.view.widest).get(*_RETENTION, "maxAge").value
    return str(own) if 24 <= _hours(own) < days * 24 else f"{days}d"


def _failure(
    settings: GeminiSettings, message: str, setting: Setting, value: object, *also: Setting
) -> Finding:
    fix = Fix(f"set {setting.key[-1]} to {str(value).lower()}", settings.assign(setting, value))
    return fails(message, [p for each in (*also, setting) for p in settings.blame(each)], fix)


def lock(settings: GeminiSettings, days: int | None) -> Iterator[Edit | Finding]:
    if days is None:
        yield _NO_SWITCH
        return
    system = settings.named("system")
    earlier = _hours(system.get(*_RETENTION, "maxAge")) // 24
    values = {"enabled": True, "maxAge": f"{min(days, earlier or days)}d", "minRetention": "1d"}
    yield from (system.set((*_RETENTION, key), value) for key, value in values.items())
    yield limit("a maxCount of 0, in any layer, switches the clean-up off")
