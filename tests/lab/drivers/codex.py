import re
import shlex

from ..errors import Inconclusive
from ..mock import PROMPT
from ..protocols import OpenAIResponses
from .base import Driver

NOTE = "lab-planted-note"
SANDBOX_FAILURE = re.compile("^bwrap: |error building bubblewrap command", re.MULTILINE)


class Codex(Driver):
    """Codex has no file tools: it reads and searches through its shell."""

    api = OpenAIResponses()

    def arguments(self) -> list[str]:
        provider = f'{{name="mock",base_url="{self.mock.url}/v1",wire_api="responses"}}'
        settings = [
            'model="mock"',
            'model_provider="mock"',
            f"model_providers.mock={provider}",
            "analytics.enabled=false",
            "check_for_update_on_startup=false",
            "features.plugins=false",
            "features.apps=false",
        ]
        return ["exec", "--skip-git-repo-check", *(f"--config={s}" for s in settings), PROMPT]

    def memory_is_on(self) -> bool:
        """Whether a stored note is injected. The marking of chats for mining is not seen."""
        store = self.folder / self.scene_env.get("CODEX_HOME", self.home / ".codex") / "memories"
        store.mkdir(parents=True, exist_ok=True)
        (store / "memory_summary.md").write_text(f"v1\n{NOTE}\n")
        return NOTE in self.first_request()

    def read(self, path: str) -> str:
        return self.shell(shlex.join(["cat", path]))

    def search(self, text: str) -> str:
        return self.shell(shlex.join(["rg", "--fixed-strings", "--", text, "."]))

    def shell(self, command: str) -> str:
        output = self.call("exec_command", cmd=command)
        if SANDBOX_FAILURE.search(output):
            raise Inconclusive(f"the sandbox did not start: {output}")
        return output
