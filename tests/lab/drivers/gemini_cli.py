import json
import os
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ..errors import Inconclusive
from ..mock import PROMPT
from ..protocols import Gemini, flat
from .base import API_KEY, Driver, literal, wait

MODEL = "--model=gemini-2.5-flash"  # A fixed model skips the router's own requests.
SYSTEM_FILES = [Path("/etc/gemini-cli", name) for name in ("system-defaults.json", "settings.json")]
OLD_SESSION = "lab-old-session"
SECONDS_UNTIL_MINING = 8


class GeminiCli(Driver):
    """A headless run needs a trusted folder. Trust changes the answers, so the scene grants it."""

    api = Gemini()

    def __init__(self, executable: Path, folder: Path, scene_env: dict[str, str]) -> None:
        super().__init__(executable, folder, scene_env)
        self.store = folder / scene_env.get("GEMINI_CLI_HOME", self.home) / ".gemini"
        self._select_auth_type()

    def arguments(self) -> list[str]:
        return [MODEL, "--yolo", "-p", PROMPT]

    def environment(self) -> dict[str, str]:
        return {
            "GEMINI_API_KEY": API_KEY,
            "GOOGLE_GEMINI_BASE_URL": self.mock.url,
            "GEMINI_CLI_NO_RELAUNCH": "true",
        } | self.scene_env

    def memory_is_on(self) -> bool:
        """Whether an old transcript is offered to the model. That never happens under -p."""
        self._plant_transcript()
        theirs, ours = os.pipe()
        agent = self.start([MODEL, "--acp"], stdin=theirs)
        for method, params, expected in [
            ("initialize", {"protocolVersion": 1, "clientCapabilities": {}}, '"protocolVersion"'),
            ("session/new", {"cwd": str(self.folder), "mcpServers": []}, '"sessionId"'),
        ]:
            message = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
            os.write(ours, f"{json.dumps(message)}\n".encode())
            wait(agent, lambda method=method: f'"id":"{method}"' in self.output())
            if expected not in self.output():
                raise Inconclusive(f"{method} failed")
        mined = wait(agent, lambda: OLD_SESSION in flat(self.mock.requests), SECONDS_UNTIL_MINING)
        if not mined and agent.poll() is not None:
            raise Inconclusive("the agent exited during the session")
        return mined

    def read(self, path: str) -> str:
        return self.call("read_file", file_path=path)

    def search(self, text: str) -> str:
        return self.call("grep_search", pattern=literal(text))

    def shell(self, command: str) -> str:
        # As in its fork Qwen Code, where a busy CPU loses the output of a fast command.
        return self.call("run_shell_command", command=f"{command}; sleep 1")

    def _select_auth_type(self) -> None:
        """No flag or variable does this, so it goes in a layer that the scene leaves empty."""
        for path in [self.store / "settings.json", *SYSTEM_FILES]:
            if not path.exists():
                path.parent.mkdir(mode=0o755, parents=True, exist_ok=True)
                path.write_text('{"security": {"auth": {"selectedType": "gemini-api-key"}}}')
                path.chmod(0o644)
                return

    def _plant_transcript(self) -> None:
        """Auto Memory wants a session with ten user messages that has been idle for three hours."""
        when = (datetime.now(UTC) - timedelta(days=1)).isoformat(timespec="milliseconds")
        head = {"sessionId": OLD_SESSION, "summary": OLD_SESSION, "projectHash": "0"}
        lines = [head | {"startTime": when, "lastUpdated": when}]
        lines += [
            {"id": str(n), "timestamp": when, "type": "user", "content": "hi"} for n in range(10)
        ]
        slug = re.sub("[^a-z0-9]+", "-", self.folder.name.lower()).strip("-")
        project = self.store / "tmp" / slug
        (project / "chats").mkdir(parents=True, exist_ok=True)
        (project / ".project_root").write_text(str(self.folder))
        transcript = "".join(f"{json.dumps(line)}\n" for line in lines)
        (project / "chats" / "session-old.jsonl").write_text(transcript)
