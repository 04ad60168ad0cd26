"""`memory-scope: repository`. Codex has one store for each CODEX_HOME, whatever the repository."""

from collections.abc import Iterator

from agent_enforce.api import Edit, Finding, Fix, fails, holds, limit
from agent_enforce_plugins.codex.memory import GENERATE, USE
from agent_enforce_plugins.codex.settings import MEMORY_FLAG, CodexSettings

_IMPORT = ("features", "external_agent_memory_import")


def check(settings: CodexSettings, want: object) -> Iterator[Finding]:
    yield from _store(settings)
    # A session in any other folder can import this repository's notes just as well.
    for session in (settings.in_another_repository(), settings):
        flag = session.get(*_IMPORT, default=False)
        if flag.value:
            fix = Fix("switch the import off", session.assign(flag, False))
            yield fails("it can import Claude Code's notes into its one store", flag.at(), fix)
            break
    yield limit("/import offers Claude Code's sessions, whatever the settings")


def _store(settings: CodexSettings) -> Iterator[Finding]:
    view, generate = settings.view, settings.get(*GENERATE, default=True)
    inside = settings.codex_home.is_relative_to(view.main_root)
    if inside and view.scope == "machine" and not view.home.is_relative_to(view.main_root):
        yield holds("CODEX_HOME, and so the memory store, is inside this repository")
        return
    if generate.value:
        # With the feature off too: a later session elsewhere mines the chats marked now.
        fix = Fix("set memories.generate_memories to false", settings.assign(generate, False))
        message = "chats are marked to be mined into a store that all repositories share"
        yield fails(message, settings.blame(generate), fix)
        return
    yield holds("chats here are not mined for memories", generate.at())
    yield limit("earlier chats can still be mined")
    if settings.get(*MEMORY_FLAG).value and settings.get(*USE, default=True).value:
        yield limit("other repositories' memories load here; `memory: off` stops that too")


def lock(settings: CodexSettings, want: object) -> Iterator[Edit | Finding]:
    yield settings.named("requirements").set(_IMPORT, False)
    yield settings.strongest_config.set(GENERATE, False)
    yield from settings.weak_lock("[memories]")
