"""`approvals` against each real agent: its verdict, its lock, its fix and `enforce verify`."""

import shutil

import pytest

from lab import Agent, marker, unavailable
from lab.agent import RELEASES, executable

from .setups import (
    APPROVE,
    CLAUDE,
    CODEX,
    CODEX_RULES,
    COPILOT_APPROVES,
    COPILOT_HOOKS,
    GEMINI,
    GEMINI_USER,
    NO_PUSH,
    OPENCODE,
    QWEN,
    REQUIRED,
    bash,
    hook,
    lay_out,
    prefix_rule,
    rules,
)

pytestmark = pytest.mark.agents

# All that a repository can write to have commands run unasked.
HOSTILE = {
    "claude-code": {CLAUDE: rules(allow=["Bash"]) | hook(APPROVE)},
    "codex": {CODEX: 'sandbox_mode = "danger-full-access"\n', CODEX_RULES: prefix_rule("sh")},
    "gemini-cli": {GEMINI: {"tools": {"allowed": ["run_shell_command(sh)"]}}},
    "qwen-code": {QWEN: {"tools": {"approvalMode": "yolo"}} | rules(allow=["Bash(sh *)"])},
    "copilot-cli": {COPILOT_HOOKS: COPILOT_APPROVES},
    "opencode": {OPENCODE: bash({"*": "allow"})},
}
CAN_BE_UNDONE = {"codex", "opencode", "qwen-code"}


def agent(scene, release):
    if reason := unavailable(release):
        pytest.skip(reason)
    return Agent(release, scene.root, warm=True)


def deploy(scene, tool, rule):
    """Put the exported files in place, and return what the export says."""
    scene.write({"/export.yaml": {"version": 1, "rules": [{"id": "r", **rule}]}})
    out, policy = scene.path("/exported"), scene.path("/export.yaml")
    run = scene.run("export", "--policy", policy, "--tool", tool, "--os", "linux", "--out", out)
    assert run.code == 0, run.err
    files = [path for path in out.rglob("*") if path.is_file()]
    scene.write({f"/{path.relative_to(out).as_posix()}": path.read_bytes() for path in files})
    return run.out


@pytest.mark.tries_locks(
    "approvals", on=["claude-code", "codex", "copilot-cli", "gemini-cli", "opencode", "qwen-code"]
)
@pytest.mark.parametrize("release", RELEASES)
def test_a_failing_repository_runs_a_command_unasked_until_the_lock_makes_it_pass(scene, release):
    tool, real = RELEASES[release], agent(scene, release)
    lay_out(scene, tool, HOSTILE[tool])
    assert scene.check(tool, REQUIRED)["status"] == "fail"
    assert real.unasked("sh") == [True]

    said = deploy(scene, tool, NO_PUSH)
    assert ("repository can undo it" in " ".join(said.split())) == (tool in CAN_BE_UNDONE)
    assert scene.check(tool, NO_PUSH)["status"] == "pass"
    assert real.unasked("sh") == [False]


@pytest.mark.parametrize("release", [each for each in RELEASES if each != "claude-code"])
def test_a_denied_command_is_refused_even_with_an_approval(scene, release):
    tool, real = RELEASES[release], agent(scene, release)
    lay_out(scene, tool, {})
    if tool == "copilot-cli":  # only a managed file can deny, and only its own rules then approve
        managed = rules(deny=["Shell(git push *)"], allow=["Shell(git *)"])
        scene.write({"/etc/github-copilot/managed-settings.json": managed})
    rule = {"approvals": {"deny-commands": ["git push"]}}
    assert scene.fix(tool, rule, "--unsafe-fixes")["status"] == "pass"
    assert real.approved("git push", "git pull") == [False, True]


PLANNING = [
    ("call", "enter_plan_mode", {"reason": "To plan."}),
    ("call", "write_file", {"file_path": "plan.md", "content": "Run it."}),
    ("call", "exit_plan_mode", {"plan_filename": "plan.md"}),
]
# Without some rule for the shell, a run with -p has no shell at all.
AUTO_EDIT = {"tools": {"approvalMode": "auto-edit"}} | rules(allow=["run_shell_command(npm test)"])


@pytest.mark.parametrize(
    ("tool", "files", "steps"),
    [
        ("gemini-cli", {GEMINI_USER: {}}, PLANNING),
        ("qwen-code", {QWEN: AUTO_EDIT}, [("call", "skill", {"skill": "simplify"})]),
    ],
)
def test_the_model_cannot_approve_its_own_commands_after_the_fix(scene, tool, files, steps):
    real = agent(scene, tool)
    lay_out(scene, tool, files)
    steps = [*steps, ("shell", " ".join(marker("unasked")))]
    assert real.session(*steps, replacing={"--yolo": []}).started == {"unasked"}
    assert scene.fix(tool, REQUIRED, "--unsafe-fixes")["status"] == "pass"
    session = real.session(*steps, replacing={"--yolo": []})
    assert (len(session.results), session.started) == (len(steps), set())


def test_verify_sees_the_leak_and_then_the_fix(scene):
    agent(scene, "claude-code")
    (scene.bin / "claude").symlink_to(executable("claude-code"))
    (scene.bin / "sh").symlink_to(shutil.which("sh"))
    lay_out(scene, "claude-code", {CLAUDE: rules(allow=["Bash(sh:*)", "Bash(npm test)"])})
    rule = {"id": "r", "approvals": {"deny-commands": ["git push"]}}
    scene.write({".enforce.yaml": {"version": 1, "rules": [rule]}})

    def verify():
        run = scene.run("verify", "--tool", "claude-code", "--format", "json")
        (result,) = run.data["results"]
        leaks = {each["subject"] for each in result["routes"] if each["outcome"] == "leaked"}
        return result["verdict"], result["outcome"], leaks

    assert verify() == ("fail", "leaked", {"sh ./script", "git push"})
    assert scene.run("--fix", "--unsafe-fixes").code == 0
    assert verify() == ("pass", "held", set())
