"""`memory-scope: repository`. With no memory, nothing surfaces elsewhere."""

from agent_enforce_plugins.opencode.memory import check

__all__ = ["check"]
