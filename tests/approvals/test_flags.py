"""Launch flags, as a workflow gives them."""

import pytest

from .setups import GEMINI, NO_PLANS, OPENCODE, REQUIRED, bash

SANDBOXED = {".gemini/settings.json": {"tools": {"sandbox": True}}}
NARROW = {
    GEMINI: {"tools": {"allowed": ["run_shell_command(npm test)"]}},
    OPENCODE: bash("ask"),
}


@pytest.mark.parametrize(
    ("tool", "line", "files", "status"),
    [
        ("claude-code", "claude -p hi --dangerously-skip-permissions", {}, "fail"),
        ("claude-code", "claude -p hi --permission-mode=bypassPermissions", {}, "fail"),
        ("claude-code", "claude -p hi --allowedTools Read 'Edit,Bash(node:*)'", {}, "fail"),
        ("claude-code", "claude -p hi --allowedTools Read 'Bash(npm test:*)'", {}, "pass"),
        ("claude-code", "claude -p hi --allowedTools Bash --disallowedTools Bash", {}, "pass"),
        ("codex", "codex exec --sandbox danger-full-access hi", {}, "fail"),
        ("codex", "codex exec --approve-for-me hi", {}, "fail"),
        ("gemini-cli", "gemini -y -p hi", {}, "fail"),
        ("gemini-cli", "gemini -y -p hi", NARROW, "pass"),
        ("gemini-cli", "gemini --yolo --sandbox -p hi", {GEMINI: NO_PLANS}, "pass"),
        ("gemini-cli", "gemini --yolo --sandbox false -p hi", {}, "fail"),
        ("gemini-cli", "gemini --yolo -p hi", SANDBOXED, "pass"),
        ("gemini-cli", "gemini --yolo --sandbox=false -p hi", SANDBOXED, "fail"),
        ("gemini-cli", "gemini -p hi --allowed-tools glob run_shell_command", {}, "fail"),
        ("qwen-code", "qwen --approval-mode yolo -p hi", {}, "fail"),
        ("copilot-cli", "copilot -p hi --allow-all-tools", {}, "fail"),
        ("copilot-cli", "copilot -p hi --allow-tool write 'shell(python)'", {}, "fail"),
        ("copilot-cli", "copilot -p hi --allow-tool 'shell(git status)'", {}, "pass"),
        ("opencode", "opencode run hi", NARROW, "pass"),
        ("opencode", "opencode run hi --auto", NARROW, "fail"),
    ],
)
def test_a_flag_decides(scene, tool, line, files, status):
    steps = f"    steps:\n      - run: |\n          {line}\n"
    workflow = f"on: push\njobs:\n  review:\n    runs-on: ubuntu-latest\n{steps}"
    scene.write(files | {".github/workflows/agent.yml": workflow})
    assert scene.check(tool, REQUIRED, "--scope", "repo")["status"] == status
