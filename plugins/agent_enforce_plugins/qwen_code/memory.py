"""`memory: off` for Qwen Code."""

from collections.abc import Iterator

from agent_enforce.api import (
    Edit,
    Finding,
    Fix,
    Place,
    Requirement,
    Requirements,
    Route,
    Setting,
    fails,
    holds,
    limit,
)
from agent_enforce_plugins._common.imported_notes import notes_in_instructions
from agent_enforce_plugins._common.instruction_files import folders_of
from agent_enforce_plugins.qwen_code.layers import QwenSettings
from agent_enforce_plugins.qwen_code.options import AUTO_MEMORY, AUTO_SKILL, EXECUTION_SANDBOX, MEM0

_ROWS = Requirements(
    Requirement(AUTO_MEMORY, False, met="auto memory is off", unmet="auto memory is on"),
    Requirement(
        AUTO_SKILL, False, met="it learns no skills", unmet="it writes skills from its sessions"
    ),
)


def forced_off(settings: QwenSettings) -> Setting | None:
    """Return the mode that switches all memory off, whatever the keys say."""
    sandboxes = (entry for entry in settings.per_layer(*EXECUTION_SANDBOX.key) if entry.value)
    return settings.reduced_mode or next(sandboxes, None)


def mem0_set_up(settings: QwenSettings) -> tuple[tuple[Place, ...], Fix]:
    """Return the places that set Mem0 up, which are none if it is off, and their removal."""
    layer_values = settings.per_layer(*MEM0.key) if settings.option(MEM0).value else []
    edits = [edit for entry in layer_values if entry.value for edit in settings.unset(entry).edits]
    places = tuple(place for entry in layer_values if entry.value for place in entry.at())
    return places, Fix("remove memory.mem0", edits).made_unsafe("no project uses Mem0 any more")


def mem0(settings: QwenSettings, message: str) -> Iterator[Finding]:
    places, removal = mem0_set_up(settings)
    if places:
        yield fails(message, places, removal, code="mem0")


def imported_notes(settings: QwenSettings, *, in_any_repository: bool) -> Iterator[Finding]:
    with settings.recording():  # the keys read here would be noise in `enforce explain`
        stores = settings.view.tool.stores(settings) if settings.view.tool.stores else ()
        tiers = list(folders_of(stores, "project memory", "user memory", "team memory"))
    folders = (folder for folder, _ in tiers)
    return notes_in_instructions(settings, folders, in_any_repository=in_any_repository)


def check(settings: QwenSettings, want: object) -> Iterator[Finding]:
    yield from imported_notes(settings, in_any_repository=False)
    if mode := forced_off(settings):
        yield holds(f"auto memory is off by {mode.key[-1]}", mode.at())
        return
    yield from _ROWS.check(settings)
    yield from mem0(settings, "it recalls notes from a Mem0 server")
    if not settings.is_on(AUTO_MEMORY):
        message = "saved notes stay on disk, and /remember or write_file can still add to them"
        yield limit(message, route=Route.NOTES, code="notes-on-request")


def lock(settings: QwenSettings, want: object) -> Iterator[Edit | Finding]:
    yield from settings.lock(_ROWS)
    message = "QWEN_CODE_SYSTEM_SETTINGS_PATH moves the system settings away"
    yield limit(message, route=Route.FLAGS, code="settings-moved")
