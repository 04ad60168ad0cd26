"""One driver for each release that .ci/install-agents installs."""

from .base import Driver
from .claude_code import ClaudeCode
from .codex import Codex
from .copilot_cli import CopilotCli
from .gemini_cli import GeminiCli
from .opencode import OpenCodeV1, OpenCodeV2
from .qwen_code import QwenCode

DRIVERS: dict[str, type[Driver]] = {
    "claude-code": ClaudeCode,
    "codex": Codex,
    "gemini-cli": GeminiCli,
    "qwen-code": QwenCode,
    "copilot-cli": CopilotCli,
    "opencode-v1": OpenCodeV1,
    "opencode-v2": OpenCodeV2,
}
