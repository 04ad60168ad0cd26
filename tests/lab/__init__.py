"""Ask a real agent what it does in a scene: a folder that holds home/, repo/ and etc/.

`agent` starts `inside` under `isolation`. There one of the `drivers` points the agent at the
`mock` model, which speaks one of the `protocols`. `recorded` loads and replays tests/cases.
"""

from .agent import Agent, unavailable
from .errors import Inconclusive
from .recorded import cases, lay_out, leaks, release_of

__all__ = ["Agent", "Inconclusive", "cases", "lay_out", "leaks", "release_of", "unavailable"]
