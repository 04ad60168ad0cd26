"""A real agent, seen from outside the isolation."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from shutil import which
from typing import Any

from . import isolation
from .drivers import DRIVERS
from .errors import Inconclusive

AGENTS_VARIABLE = "ENFORCE_TEST_AGENTS"
# The agents' sandboxes need bwrap and socat, and their search tools need rg.
PROGRAMS = ("git", "unshare", "mount", "ip", "bwrap", "socat", "rg")


@dataclass(frozen=True)
class Agent:
    """One release, started in the folder `launch` of the scene's repository.

    Each call is one isolated run on a throw-away copy of the scene, mounted at the scene's own
    path, so nothing that the agent writes reaches the scene or the next call. Prompts are
    approved in advance: only a real deny rule or sandbox blocks a call.
    """

    release: str
    root: Path
    launch: str = ""
    env: dict[str, str] = field(default_factory=dict)
    keep: bool = False
    """Run on the scene itself, so that a test can look at what the agent stored."""

    def memory_is_on(self) -> bool:
        return bool(self._ask("memory_is_on"))

    def read(self, path: Path) -> str:
        """What the model gets from the read tool. A relative path starts at the launch folder."""
        return str(self._ask("read", str(self._folder / path)))

    def search(self, text: str) -> str:
        """What the model gets from the search tool. Some tools repeat `text` when it is absent."""
        return str(self._ask("search", text))

    def shell(self, command: str) -> str:
        """What the model gets from the shell tool. A refusal may repeat `command`."""
        return str(self._ask("shell", command))

    def first_request(self) -> str:
        """Every string in the first model request, free of JSON escapes."""
        return str(self._ask("first_request"))

    @property
    def _folder(self) -> Path:
        return self.root.resolve() / "repo" / self.launch

    def _ask(self, question: str, *arguments: str) -> Any:
        if reason := unavailable(self.release):
            raise Inconclusive(reason)
        job = {
            "release": self.release,
            "executable": str(_executable(self.release)),
            "folder": str(self._folder),
            "env": self.env,
            "question": question,
            "arguments": arguments,
        }
        try:
            module = f"{__package__}.inside"
            reply = json.loads(isolation.run(module, self.root, json.dumps(job), self.keep))
        except subprocess.TimeoutExpired as error:
            reply = {"inconclusive": f"no answer in {error.timeout:.0f} s"}
        if "inconclusive" in reply:
            raise Inconclusive(f"{self.release}: {reply['inconclusive']}")
        return reply["answer"]


def unavailable(release: str) -> str | None:
    """Why this release cannot be run here, if it cannot."""
    if release not in DRIVERS:
        raise ValueError(f"unknown release {release!r}; choose from {', '.join(DRIVERS)}")
    if not os.environ.get(AGENTS_VARIABLE):
        return f"{AGENTS_VARIABLE} is not set to a folder filled by .ci/install-agents"
    if sys.platform != "linux":
        return "real agents are isolated with Linux namespaces"
    if not _executable(release).exists():
        return f"{release} is not installed in {os.environ[AGENTS_VARIABLE]}"
    if missing := [name for name in PROGRAMS if not which(name, path=isolation.search_path())]:
        return f"not installed: {', '.join(missing)}"
    if refusal := isolation.refusal():
        return f"no permission to make namespaces: {refusal}"
    return None


def _executable(release: str) -> Path:
    return Path(os.environ[AGENTS_VARIABLE], "bin", release).absolute()
