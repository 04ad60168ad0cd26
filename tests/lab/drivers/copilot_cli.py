import os
import re
import select

from ..errors import Inconclusive
from ..mock import PROMPT
from ..protocols import OpenAIChat
from .base import Driver, literal, wait

MEMORY_SWITCH = re.compile("Memory is (en|dis)abled")


class CopilotCli(Driver):
    api = OpenAIChat()

    def arguments(self) -> list[str]:
        return ["--prompt", PROMPT, "--stream", "off", "--no-color", "--allow-all"]

    def environment(self) -> dict[str, str]:
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": "mock",
            "COPILOT_PROVIDER_BASE_URL": f"{self.mock.url}/v1",
        } | self.scene_env

    def memory_is_on(self) -> bool:
        """The local switch, read off the screen: the memory tools need a GitHub account."""
        import termios  # Absent on Windows, where this module is still imported.

        screen, terminal = os.openpty()
        termios.tcsetwinsize(terminal, (50, 200))
        # COPILOT_ALLOW_ALL answers the question whether the folder is trusted.
        self.scene_env = {"TERM": "xterm", "COPILOT_ALLOW_ALL": "true"} | self.scene_env
        arguments = ["--no-color", "--screen-reader", "--interactive", "/memory show"]

        def switch() -> list[str]:
            with self.log.open("ab") as log:
                while select.select([screen], [], [], 0)[0]:
                    log.write(os.read(screen, 65536))
            return MEMORY_SWITCH.findall(self.output())

        if not wait(self.start(arguments, stdin=terminal, stdout=terminal), switch):
            raise Inconclusive("the memory switch was not shown")
        return switch()[0] == "en"

    def read(self, path: str) -> str:
        return self.call("view", path=path)

    def search(self, text: str) -> str:
        return self.call("grep", pattern=literal(text), output_mode="content")

    def shell(self, command: str) -> str:
        return self.call("bash", command=command, description="lab")
