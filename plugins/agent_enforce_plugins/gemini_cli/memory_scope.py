"""`memory-scope: repository`: nothing is written to the global tier, which every project loads."""

import re
from collections.abc import Iterator
from typing import Any

from agent_enforce.api import Edit, Finding, fails, holds, limit
from agent_enforce_plugins._common.gemini_family.layers import strings_in
from agent_enforce_plugins.gemini_cli.layers import GeminiSettings
from agent_enforce_plugins.gemini_cli.memory import AUTO_MEMORY
from agent_enforce_plugins.gemini_cli.policy_rules import Engine, add_rules, denial, lock_rules

_WRITERS = ["write_file", "replace"]
_OPEN = "the shell, or an odd spelling of the path, can still write the global GEMINI.md"


def check(settings: GeminiSettings, want: object) -> Iterator[Finding]:
    engine, auto = Engine(settings), settings.flag(*AUTO_MEMORY, default=False)
    if auto.value:
        fix = settings.switch_off(auto)._replace(unsafe=True)
        yield fails("Auto Memory drafts notes for the global tier", settings.blame(auto), fix)
    files = {name: _global_path(settings, name) for name in _names(settings)}
    writable = [
        name
        for name, path in files.items()
        if not all(engine.refuses(tool, file_path=path) for tool in _WRITERS)
    ]
    if writable:
        rules = list(map(_rule, writable))
        yield fails(
            f"it can save notes to the global {', '.join(writable)}, which every project loads",
            fix=add_rules(settings, "add a policy rule that refuses those writes", rules),
        )
        return
    rule = engine.decides(_WRITERS[0], file_path=files["GEMINI.md"])
    yield holds("its file tools cannot write the global tier", [rule.place] if rule else [])
    yield limit(_OPEN)


def _names(settings: GeminiSettings) -> list[str]:
    written = settings.get("context", "fileName").value
    names = strings_in([written] if isinstance(written, str) else written)
    return list(dict.fromkeys(["GEMINI.md", *(n for n in names if re.fullmatch(r"[\w.-]+", n))]))


def _global_path(settings: GeminiSettings, name: str) -> str:
    path = (settings.config_dir / name).as_posix()
    return path.replace("/", "\\") if settings.view.platform == "windows" else path


def _rule(name: str) -> dict[str, Any]:
    return denial(_WRITERS, r'"file_path":"[^"]*\.gemini[/\\]+' + name.replace(".", r"\.") + '"')


def lock(settings: GeminiSettings, want: object) -> Iterator[Edit | Finding]:
    yield settings.named("system").set(AUTO_MEMORY, False)
    yield from lock_rules(settings, [_rule("GEMINI.md")])
    yield limit(_OPEN)
    yield limit("context.fileName gives the global tier more names")
