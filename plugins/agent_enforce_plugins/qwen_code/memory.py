"""`memory: off`."""

from collections.abc import Iterator

from agent_enforce.api import (
    Edit,
    Finding,
    Fix,
    Place,
    Setting,
    dotted,
    fails,
    holds,
    limit,
)
from agent_enforce_plugins.qwen_code.layers import QwenSettings

MASTER = ("memory", "enableManagedAutoMemory")
_AUTO_SKILL = ("memory", "enableAutoSkill")


def forced_off(settings: QwenSettings) -> Setting | None:
    """The mode that switches all memory off, whatever the keys say."""
    sandboxes = (say for say in settings.says("tools", "executionSandbox") if say.value)
    return settings.reduced_mode or next(sandboxes, None)


def why_on(settings: QwenSettings, switch: Setting) -> list[Place]:
    near_misses = [*settings.says(dotted(switch.key)), *settings.says(str(switch.key[-1]))]
    strays = [place for say in near_misses for place in say.at("no such key; nest it in memory")]
    return settings.blame(switch) + strays


def team_switch(settings: QwenSettings, key: str, variable: str) -> Setting:
    """The variable beats every layer."""
    override = settings.variable(variable)
    if override.value in ("0", "1"):
        return override._replace(value=override.value == "1")
    return settings.flag("memory", key, default=False)


def mem0(settings: QwenSettings, message: str) -> Iterator[Finding]:
    if settings.get("memory", "mem0").value:
        says = [say for say in settings.says("memory", "mem0") if say.layer and say.value]
        layers = [say.layer for say in says if say.layer and settings.view.may_write(say.layer)]
        fix = Fix("remove memory.mem0", [each.remove(says[0].key) for each in layers], unsafe=True)
        yield fails(message, [place for say in says for place in say.at()], fix)


def check(settings: QwenSettings, want: object) -> Iterator[Finding]:
    if mode := forced_off(settings):
        yield holds(f"auto memory is off by {mode.key[-1]}", mode.at())
        return
    master, skills = (
        settings.flag(*MASTER, default=True),
        settings.flag(*_AUTO_SKILL, default=False),
    )
    on = "auto memory is on" + " by default" * (master.layer is None)
    for switch, message in ((master, on), (skills, "it writes skills from its sessions")):
        if switch.value:
            yield fails(message, why_on(settings, switch), settings.switch_off(switch))
    yield from mem0(settings, "it recalls notes from a Mem0 server")
    if not master.value:
        yield holds("auto memory is off", master.at())
        yield limit("saved notes stay on disk, and /remember or write_file can still add to them")


def lock(settings: QwenSettings, want: object) -> Iterator[Edit | Finding]:
    yield from settings.locked({MASTER: False, _AUTO_SKILL: False})
    yield limit("QWEN_CODE_SYSTEM_SETTINGS_PATH moves the system settings away")
