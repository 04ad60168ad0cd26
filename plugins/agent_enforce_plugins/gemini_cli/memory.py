"""`memory: off`."""

from collections.abc import Iterator

from agent_enforce.api import Edit, Finding, Json, Role, fails, holds, limit
from agent_enforce_plugins.gemini_cli.layers import GeminiSettings

AUTO_MEMORY = ("experimental", "autoMemory")
_TIERS = (
    "no switch stops it from writing and loading its private MEMORY.md and the global GEMINI.md"
)


def check(settings: GeminiSettings, want: object) -> Iterator[Finding]:
    auto = settings.flag(*AUTO_MEMORY, default=False)
    if auto.value:
        yield fails("Auto Memory is on", settings.blame(auto), settings.switch_off(auto))
    else:
        yield holds("Auto Memory is off", auto.at())
        if not auto.layer:
            yield limit("only the default keeps Auto Memory off; a user can switch it on")
    yield from _saved_notes(settings)
    yield limit(_TIERS)


def _saved_notes(settings: GeminiSettings) -> Iterator[Finding]:
    view = settings.view
    registry = view.layer("projects", settings.config_dir / "projects.json", Role.PRIVATE, Json())
    folder = str(view.cwd).lower() if view.platform == "windows" else str(view.cwd)
    if isinstance(project := registry.get("projects", folder), str):
        notes = settings.config_dir / "tmp" / project / "memory/MEMORY.md"
        if (found := view.stat(notes)) and found.st_size:
            yield fails(
                "it loads the notes that it saved here, whatever the settings say",
                [view.place(notes)],
                advice="move the file away, or delete it",
            )


def lock(settings: GeminiSettings, want: object) -> Iterator[Edit | Finding]:
    yield settings.named("system").set(AUTO_MEMORY, False)
    yield limit(_TIERS)
    yield limit("GEMINI_CLI_SYSTEM_SETTINGS_PATH moves the system settings away")
