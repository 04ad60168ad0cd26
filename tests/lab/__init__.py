"""Ask a real agent what it does in a scene: a folder that holds home/, repo/ and etc/.

`agent` runs it with the code behind `enforce verify`. `recorded` loads and replays tests/cases.
"""

from agent_enforce.driving import Inconclusive

from .agent import Agent, unavailable
from .recorded import cases, lay_out, leaks, release_of

__all__ = ["Agent", "Inconclusive", "cases", "lay_out", "leaks", "release_of", "unavailable"]
