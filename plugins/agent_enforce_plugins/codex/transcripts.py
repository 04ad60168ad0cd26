"""`transcripts`. Codex can drop its prompt history, but it always keeps whole sessions."""

from collections.abc import Iterator

from agent_enforce.api import Edit, Finding, Fix, fails, unsupported
from agent_enforce_plugins.codex.settings import CodexSettings

_PERSISTENCE = ("history", "persistence")
_ALWAYS_KEPT = unsupported(
    "whatever history.persistence says, it keeps each session in sessions/ and in its databases",
    "run `codex exec --ephemeral`, or clear them from CODEX_HOME on a schedule",
)


def check(settings: CodexSettings, most_days: int | None) -> Iterator[Finding]:
    persistence = settings.get(*_PERSISTENCE, default="save-all")
    if most_days is None and persistence.value != "none":
        fix = Fix('set history.persistence to "none"', settings.assign(persistence, "none"))
        yield fails("it saves every prompt in history.jsonl", settings.blame(persistence), fix)
    yield _ALWAYS_KEPT


def lock(settings: CodexSettings, most_days: int | None) -> Iterator[Edit | Finding]:
    if most_days is None:
        yield settings.strongest_config.set(_PERSISTENCE, "none")
        yield from settings.weak_lock("[history]")
    yield _ALWAYS_KEPT
