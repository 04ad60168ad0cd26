"""What a person has approved for good."""

from collections.abc import Iterator
from typing import Any

from agent_enforce.api import Key, Layer, Role, View
from agent_enforce_plugins._common.integrations.reading import items, table
from agent_enforce_plugins.copilot_cli.layers import same_folder
from agent_enforce_plugins.copilot_cli.settings import CopilotSettings
from agent_enforce_plugins.copilot_cli.validity import JSONC


def file(settings: CopilotSettings) -> Layer:
    path = settings.config_dir / "permissions-config.json"
    return settings.view.layer("approvals", path, Role.USER, JSONC)


def of_this_repository(view: View, saved: Layer) -> Iterator[tuple[Key, dict[str, Any]]]:
    """Yield each approval with its key. A linked worktree has those of the main checkout."""
    for folder in table(saved.get("locations")):
        if same_folder(view, folder, view.main_root):
            key = ("locations", folder, "tool_approvals")
            for index, approval in enumerate(items(saved.get(*key))):
                yield (*key, index), table(approval)
