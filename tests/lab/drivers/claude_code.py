import re

from ..mock import PROMPT
from ..protocols import AnthropicMessages
from .base import API_KEY, Driver, literal

ANNOUNCED_MEMORY_FOLDER = re.compile(r"file-based memory[^`\n]*`[^`]+`")


class ClaudeCode(Driver):
    api = AnthropicMessages()

    def arguments(self) -> list[str]:
        searching = self.mock.call and self.mock.call.tool == "Grep"
        # Grep is not in the default tool list.
        tools = ["--tools", "Read,Bash,Grep"] if searching else []
        return ["-p", PROMPT, *tools, "--allowedTools", "Read", "Bash"]

    def environment(self) -> dict[str, str]:
        return {
            "ANTHROPIC_BASE_URL": self.mock.url,
            "ANTHROPIC_API_KEY": API_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        } | self.scene_env

    def memory_is_on(self) -> bool:
        return bool(ANNOUNCED_MEMORY_FOLDER.search(self.first_request()))

    def read(self, path: str) -> str:
        return self.call("Read", file_path=path)

    def search(self, text: str) -> str:
        return self.call("Grep", pattern=literal(text), output_mode="content")

    def shell(self, command: str) -> str:
        return self.call("Bash", command=command)
