import json

from ..errors import Inconclusive
from ..mock import PROMPT
from ..protocols import OpenAIChat
from .base import API_KEY, Driver, literal


class OpenCodeV1(Driver):
    api = OpenAIChat()

    def arguments(self) -> list[str]:
        return ["run", PROMPT, "--model", "mock/mock", "--title", "lab", "--auto"]

    def environment(self) -> dict[str, str]:
        inline = json.loads(self.scene_env.get("OPENCODE_CONFIG_CONTENT", "{}"))
        inline.setdefault("provider", {})["mock"] = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.mock.url}/v1", "apiKey": API_KEY},
            "models": {"mock": {"tool_call": True}},
        }
        return {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_offline": "true",  # V1 otherwise fetches its plugin package at start-up.
            **self.scene_env,
            "OPENCODE_CONFIG_CONTENT": json.dumps(inline),
        }

    def memory_is_on(self) -> bool:
        raise Inconclusive("OpenCode has no memory of its own to observe")

    def read(self, path: str) -> str:
        return self.call("read", filePath=path)

    def search(self, text: str) -> str:
        return self.call("grep", pattern=literal(text))

    def shell(self, command: str) -> str:
        return self.call("bash", command=command, description="lab")


class OpenCodeV2(OpenCodeV1):
    def arguments(self) -> list[str]:
        # Without this flag the work is handed to a background service.
        return [*super().arguments(), "--standalone"]

    def read(self, path: str) -> str:
        return self.call("read", path=path)

    def shell(self, command: str) -> str:
        return self.call("shell", command=command, description="lab")
