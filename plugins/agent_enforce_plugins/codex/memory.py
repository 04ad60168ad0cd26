"""`memory: off`: no notes are injected, and no chat is marked for later mining."""

from collections.abc import Iterator

from agent_enforce.api import Edit, Finding, Fix, fails, holds, limit
from agent_enforce_plugins.codex.settings import MEMORY_ALIAS, MEMORY_FLAG, CodexSettings

USE, GENERATE = ("memories", "use_memories"), ("memories", "generate_memories")
_NEAR_MISSES = [("memories", "enabled"), ("features", "memory"), ("features.memories",)]


def check(settings: CodexSettings, want: object) -> Iterator[Finding]:
    flag = settings.get(*MEMORY_FLAG, default=False)
    use, generate = settings.get(*USE, default=True), settings.get(*GENERATE, default=True)
    problems, places = [], []
    if flag.value and use.value:
        problems.append("memories are injected")
        if flag.key == MEMORY_ALIAS:
            places += flag.at("this old name beats features.memories")
        else:
            places += settings.blame(flag)
    if generate.value:
        problems.append("chats are marked to be mined for memories")
        places += settings.blame(generate)
    if not problems:
        yield holds("memories are neither injected nor collected", generate.at())
        if use.value and not flag.layer:
            yield limit("only the default keeps memories out; a user can switch them on")
        yield limit("earlier chats can still be mined, and the shell can read the store")
        return
    for key in _NEAR_MISSES:
        places += [place for say in settings.says(*key) for place in say.at("no such key")]
    # All of them, so that the file also holds for a colleague who has the feature on.
    switches = [flag, use, generate]
    if flag.key == MEMORY_ALIAS:
        switches += settings.says(*MEMORY_FLAG)[-1:]
    unmet = [each for each in switches if each.value is not False or not each.layer]
    edits = [edit for each in unmet for edit in settings.assign(each, False)]
    yield fails(" and ".join(problems), places, Fix("switch memories off", edits))


def lock(settings: CodexSettings, want: object) -> Iterator[Edit | Finding]:
    """Requirements take the flag, which beats its alias there, but ignore `[memories]`."""
    yield settings.named("requirements").set(MEMORY_FLAG, False)
    yield from (settings.strongest_config.set(key, False) for key in (USE, GENERATE))
    yield from settings.weak_lock("[memories]")
