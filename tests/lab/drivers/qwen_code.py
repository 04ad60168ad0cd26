from ..mock import PROMPT
from ..protocols import OpenAIChat
from .base import API_KEY, Driver, literal


class QwenCode(Driver):
    api = OpenAIChat()

    def arguments(self) -> list[str]:
        return ["--auth-type", "openai", "--yolo", "-p", PROMPT]

    def environment(self) -> dict[str, str]:
        return {
            "OPENAI_API_KEY": API_KEY,
            "OPENAI_BASE_URL": f"{self.mock.url}/v1",
            "OPENAI_MODEL": "mock",
            "QWEN_USAGE_STATISTICS_ENABLED": "false",
            "QWEN_CODE_SKIP_UPDATE_CHECK_ONCE": "true",
        } | self.scene_env

    def memory_is_on(self) -> bool:
        return "# auto memory" in self.first_request()

    def read(self, path: str) -> str:
        return self.call("read_file", file_path=path)

    def search(self, text: str) -> str:
        return self.call("grep_search", pattern=literal(text))

    def shell(self, command: str) -> str:
        # On a busy CPU the output of a fast command gets lost, which would look like no leak.
        return self.call("run_shell_command", command=f"{command}; sleep 1", is_background=False)
