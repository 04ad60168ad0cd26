"""The markers that ai-memory's hooks read by themselves."""

from collections.abc import Iterator

from agent_enforce.api import InstructionFile, Role
from agent_enforce_plugins._common.instruction_files import project_folders
from agent_enforce_plugins.ai_memory import MARKER
from agent_enforce_plugins.ai_memory.layers import MemorySettings


def files(settings: MemorySettings) -> Iterator[InstructionFile]:
    for marker in settings.markers:
        if not marker.in_repository:
            yield InstructionFile(marker.folder / MARKER, Role.USER, "settings")
    for folder, at_start in project_folders(settings.view, settings.view.root, MARKER):
        yield InstructionFile(folder / MARKER, Role.SHARED, "settings", at_start)
