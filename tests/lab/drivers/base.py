"""What all drivers share: start the agent, and watch until the answer shows."""

import os
import re
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from ..errors import Inconclusive
from ..mock import Mock
from ..protocols import Api, Call, flat

API_KEY = "made-up-key"
TIMEOUT = 150


class Driver(ABC):
    """Answers one question. The agent is left running: the end of the isolation ends it."""

    api: ClassVar[Api]

    def __init__(self, executable: Path, folder: Path, scene_env: dict[str, str]) -> None:
        self.executable = executable
        self.folder = folder
        self.scene_env = scene_env
        self.home = Path.home()
        self.mock = Mock(self.api)
        self.log = Path(tempfile.gettempdir(), "agent.log")
        self.log.touch()

    @abstractmethod
    def arguments(self) -> list[str]:
        """For a headless run that sends the prompt and approves whatever would be asked."""

    def environment(self) -> dict[str, str]:
        return self.scene_env

    @abstractmethod
    def memory_is_on(self) -> bool: ...

    @abstractmethod
    def read(self, path: str) -> str: ...

    @abstractmethod
    def search(self, text: str) -> str: ...

    @abstractmethod
    def shell(self, command: str) -> str: ...

    def first_request(self) -> str:
        if not wait(self.start(self.arguments()), lambda: self.mock.conversation):
            raise Inconclusive("the agent did not reach the model")
        return flat(self.mock.conversation[0])

    def call(self, tool: str, **arguments: Any) -> str:
        """Have the model call one tool, and return what it gets back."""
        self.mock.call = Call(tool, arguments)
        wait(self.start(self.arguments()), lambda: self.mock.results)
        if not self.mock.conversation:
            raise Inconclusive("the agent did not reach the model")
        if not any(self.mock.results):
            raise Inconclusive(f"the call of {tool} returned nothing")
        return self.mock.results[0]

    def start(
        self, arguments: list[str], stdin: int = subprocess.DEVNULL, stdout: int | None = None
    ) -> subprocess.Popen[bytes]:
        env = {
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            # The agents' folder may hold a newer Node than the machine's.
            "PATH": f"{self.executable.parent}{os.pathsep}{os.environ['PATH']}",
            "PWD": str(self.folder),
            "TMPDIR": tempfile.gettempdir(),
        }
        with self.log.open("ab") as log:
            return subprocess.Popen(
                [self.executable, *arguments],
                cwd=self.folder,
                env=env | self.environment(),
                stdin=stdin,
                stdout=log if stdout is None else stdout,
                stderr=subprocess.STDOUT,
            )

    def output(self) -> str:
        return self.log.read_text(encoding="utf-8", errors="replace")


def wait(
    agent: subprocess.Popen[bytes], seen: Callable[[], object], seconds: float = TIMEOUT
) -> bool:
    """Whether `seen` comes true before the agent exits or the time is up."""
    deadline = time.monotonic() + seconds
    while not seen() and agent.poll() is None and time.monotonic() < deadline:
        time.sleep(0.05)
    return bool(seen())


def literal(text: str) -> str:
    """A pattern for `text`. Some engines reject the needless escapes that `re.escape` adds."""
    return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)
