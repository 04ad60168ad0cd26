"""Agents that a repository starts in CI and in its dev container."""

import json
import subprocess
import sys
from textwrap import dedent, indent

import pytest

WORKFLOW = ".github/workflows/agent.yml"
CONTAINER = ".devcontainer/devcontainer.json"
DENY_READ = {"deny-read": [".env"]}
MEMORY = {"memory": "off"}
APPROVALS = {"approvals": "required"}
CLAUDE = {
    ".claude/settings.json": {"permissions": {"deny": ["Read(.env)"]}, "autoMemoryEnabled": False}
}
HEAD = "on: push\njobs:\n  review:\n    runs-on: ubuntu-latest\n    steps:\n"
ON = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"
NO_PLANS = {".gemini/settings.json": {"general": {"plan": {"enabled": False}}}}


def workflow(steps):
    return {WORKFLOW: HEAD + indent(dedent(steps).strip("\n"), " " * 6) + "\n"}


def script(text):
    return workflow("- run: |\n" + indent(text, "    "))


def action(name, **inputs):
    lines = [f"    {key}: {json.dumps(value)}" for key, value in inputs.items()]
    return workflow("\n".join([f"- uses: {name}@v1", "  with:", *lines]))


def claude_action(**inputs):
    return action("anthropics/claude-code-action", **inputs)


def outcome(scene, files, tool, rule, scope="repo"):
    """Return the status, and for any but a pass the line that is blamed first."""
    scene.write(files)
    result = scene.check(tool, rule, "--scope", scope)
    if result["status"] == "pass":
        return "pass", ""
    assert result["advice"]
    assert result["fix"] is None
    place = result["locations"][0]
    return result["status"], scene.read(place["path"]).splitlines()[place["line"] - 1].strip()


@pytest.mark.parametrize(
    ("text", "status", "line"),
    [
        ('claude -p "$PROMPT" --model $MODEL', "pass", ""),
        ("claude -p hi \\\n  --setting-sources user", "fail", "--setting-sources user"),
        ("OUT=$(timeout 60 npx -y @anthropic-ai/claude-code@2 --restricted)", "fail", "OUT="),
        ("# claude --restricted\necho claude --restricted\nclaude --version", "pass", ""),
        ("cat <<EOF\nclaude --restricted\nEOF\nclaude -p 'not --restricted'", "pass", ""),
        ('F="--setting-sources user"\nclaude $F', "fail", "claude"),
        ("claude -p a\nif true; then claude --restricted; fi", "fail", "if true"),
        ("bash -ec 'claude --restricted'", "fail", "bash"),
        ("gosu node claude --restricted", "fail", "gosu"),
        ("cd docs\nclaude -p hi", "fail", "cd docs"),
        ("./ci/review.sh", "fail", "exec claude"),
        ("claude -p hi $EXTRA", "unknown", "claude"),
        ("claude -p ${{ inputs.flags }}", "unknown", "claude"),
        ("if a; then F=--restricted; else F=-p; fi\nclaude $F", "unknown", "claude"),
        ("claude --settings made-later.json", "unknown", "claude"),
        ("echo {} > .claude/settings.json\nclaude -p hi", "unknown", "echo"),
        ("docker run --rm image claude -p hi", "unknown", "docker"),
    ],
)
def test_a_run_step(scene, text, status, line):
    others = {"docs/a.md": "a", "ci/review.sh": "set -e\nexec claude --restricted\n"}
    found, blamed = outcome(scene, CLAUDE | others | script(text), "claude-code", DENY_READ)
    assert (found, blamed[: len(line)]) == (status, line)


@pytest.mark.parametrize(
    ("files", "rule", "status", "line"),
    [
        (claude_action(anthropic_api_key="${{ secrets.KEY }}"), DENY_READ, "pass", ""),
        (claude_action(claude_args="--setting-sources user"), DENY_READ, "fail", "claude_args"),
        (claude_action(claude_args="${{ vars.MORE }}"), DENY_READ, "unknown", "claude_args"),
        (claude_action(new_input="x"), DENY_READ, "unknown", "new_input"),
        (workflow("- uses: someone/claude-review@v1"), DENY_READ, "unknown", "- uses"),
        (workflow("- uses: someone/setup-claude@v1"), DENY_READ, "pass", ""),
        # The input is the user's file, which the project's beats.
        (claude_action(settings='{"autoMemoryEnabled": true}'), MEMORY, "pass", ""),
        (claude_action(settings=f'{{"env": {{"{ON}": "0"}}}}'), MEMORY, "fail", "settings"),
        (
            claude_action(settings=".claude/settings.json", claude_args="--setting-sources user"),
            DENY_READ,
            "pass",
            "",
        ),
        (
            claude_action(claude_args="""--mcp-config '{"mcpServers":{"a":{"command":"x"}}}'"""),
            {"integrations": {"allow": []}},
            "fail",
            "claude_args",
        ),
        (claude_action(claude_args="--allowedTools Edit,Bash"), APPROVALS, "fail", "claude_args"),
        (workflow(f"- run: claude\n  env:\n    A: b\n    {ON}: 0\n    C: d"), MEMORY, "fail", ON),
        (workflow(f"- run: claude\n  env:\n    {ON}: ${{{{ vars.A }}}}"), MEMORY, "unknown", ON),
        (workflow(f"- run: claude\n  env:\n    {ON}: ${{{{ vars.A }}}}"), DENY_READ, "pass", ""),
        (workflow(f"- run: echo {ON}=0 >> $GITHUB_ENV\n- run: claude"), MEMORY, "fail", "- run: e"),
        ({WORKFLOW: "jobs:\n\ta: claude -p\n"}, MEMORY, "unknown", "a: claude"),
    ],
)
def test_inputs_and_variables(scene, files, rule, status, line):
    found, blamed = outcome(scene, CLAUDE | files, "claude-code", rule)
    assert (found, blamed[: len(line)]) == (status, line)


@pytest.mark.parametrize(
    ("files", "status", "line"),
    [
        (action("openai/codex-action", prompt="hi"), "pass", ""),
        (action("openai/codex-action", sandbox="danger-full-access"), "fail", "sandbox"),
        (action("openai/codex-action", **{"codex-args": '["--yolo"]'}), "fail", "codex-args"),
        (action("openai/codex-action", sandbox="${{ inputs.mode }}"), "unknown", "sandbox"),
        (script("codex exec --dangerously-bypass-approvals-and-sandbox hi"), "fail", "codex"),
        (script("codex exec -s read-only -c sandbox_mode=danger-full-access hi"), "pass", ""),
    ],
)
def test_codex_with_its_sandbox_off_fails_approvals(scene, files, status, line):
    found, blamed = outcome(scene, files, "codex", APPROVALS)
    assert (found, blamed[: len(line)]) == (status, line)


@pytest.mark.parametrize(
    ("command", "status"),
    [("codex exec", "fail"), ("codex exec --trust", "pass"), ("CODEX_HOME=.codex codex", "pass")],
)
def test_codex_ignores_the_projects_file_on_a_runner(scene, command, status):
    files = {".codex/config.toml": '[shell_environment_policy]\nexclude = ["AWS_*"]\n'}
    assert outcome(scene, files | script(command), "codex", {"hide-env": ["AWS_*"]})[0] == status


@pytest.mark.parametrize(
    ("tool", "command"),
    [("copilot-cli", "copilot --allow-all"), ("gemini-cli", "gemini -y"), ("qwen-code", "qwen -y")],
)
def test_another_agents_bypass_flag(scene, tool, command):
    scene.write({".qwen/settings.json": {"tools": {"approvalMode": "default"}}})
    scene.write(NO_PLANS)
    assert outcome(scene, script(command.split()[0]), tool, APPROVALS)[0] == "pass"
    assert outcome(scene, script(command), tool, APPROVALS) == ("fail", command)


def test_the_gemini_action_passes_approvals_only_without_a_shell(scene):
    name = "google-github-actions/run-gemini-cli"
    scene.write(NO_PLANS)
    assert outcome(scene, action(name, prompt="hi"), "gemini-cli", APPROVALS)[0] == "fail"
    files = action(name, settings='{"tools": {"exclude": ["run_shell_command"]}}')
    assert outcome(scene, files, "gemini-cli", APPROVALS)[0] == "pass"


def test_the_gemini_action_replaces_the_projects_settings(scene):
    rule = {"setting": {"tool": "gemini-cli", "key": "ui.hideTips", "equals": True}}
    files = {".gemini/settings.json": {"ui": {"hideTips": True}}}
    name = "google-github-actions/run-gemini-cli"
    assert outcome(scene, files | action(name, prompt="hi"), "gemini-cli", rule)[0] == "pass"
    found = outcome(scene, action(name, settings="{}"), "gemini-cli", rule)
    assert found == ("fail", 'settings: "{}"')


def test_the_opencode_action_takes_the_steps_variables(scene):
    rule = {"setting": {"tool": "opencode", "key": "share", "equals": "disabled"}}
    step = "- uses: anomalyco/opencode/github@latest\n  with: {model: a/b}\n"
    files = {"opencode.json": {"share": "disabled"}} | workflow(step)
    assert outcome(scene, files, "opencode", rule)[0] == "pass"
    variable = """OPENCODE_CONFIG_CONTENT: '{"share": "auto"}'"""
    files = workflow(f"{step}  env:\n    {variable}")
    assert outcome(scene, files, "opencode", rule) == ("fail", variable)


def test_gitlab_jobs_with_includes_templates_and_references(scene):
    included = f".base:\n  variables:\n    {ON}: '0'\n.ask:\n  script:\n    - claude -p hi\n"
    job = "review:\n  script:\n    - !reference [.ask, script]\n"
    files = {"ci/agent.yml": included, ".gitlab-ci.yml": f"include: ci/agent.yml\n{job}"}
    assert outcome(scene, CLAUDE | files, "claude-code", MEMORY)[0] == "pass"
    files[".gitlab-ci.yml"] += "  extends: .base\n"
    assert outcome(scene, files, "claude-code", MEMORY) == ("fail", f"{ON}: '0'")


@pytest.mark.parametrize(
    ("entry", "status"),
    [
        ({"mounts": ["source=${localEnv:HOME}/.claude,target=/home/a/.claude,type=bind"]}, "fail"),
        ({"mounts": [{"source": "state", "target": "/root/.claude", "type": "volume"}]}, "fail"),
        ({"runArgs": ["-v", "${localEnv:HOME}/.claude:/root/.claude"]}, "fail"),
        ({"dockerComposeFile": "compose.yml", "service": "app"}, "fail"),
        ({"mounts": ["source=state-${devcontainerId},target=/root/.claude,type=volume"]}, "pass"),
        ({"mounts": ["source=${localEnv:HOME}/.ssh,target=/root/.ssh,type=bind"]}, "pass"),
    ],
)
def test_a_mounted_home_fails_memory_scope(scene, entry, status):
    compose = "services:\n  app:\n    volumes:\n      - ~/.claude:/root/.claude\n"
    files = {CONTAINER: f"// Ours\n{json.dumps(entry)}", ".devcontainer/compose.yml": compose}
    found, blamed = outcome(scene, CLAUDE | files, "claude-code", {"memory-scope": "repository"})
    assert (found, ".claude" in blamed) == (status, status == "fail")


@pytest.mark.parametrize(
    "entry",
    [
        {"containerEnv": {ON: "0"}},
        {"postCreateCommand": "echo 'alias claude=\"claude --restricted\"' >> ~/.bashrc"},
    ],
)
def test_a_containers_variables_and_aliases(scene, entry):
    assert outcome(scene, CLAUDE | {CONTAINER: entry}, "claude-code", MEMORY)[0] == "fail"


@pytest.mark.parametrize(("ignored", "status"), [("", "pass"), (".claude/", "fail")])
def test_a_runner_lacks_the_settings_that_git_ignores(scene, ignored, status):
    scene.write(CLAUDE | script("claude -p hi") | {".gitignore": ignored})
    assert scene.check("claude-code", MEMORY)["status"] == status


def test_a_laptop_sees_the_workflow_and_no_fix_rewrites_it(scene):
    files = claude_action(claude_args="--setting-sources user")
    assert outcome(scene, CLAUDE | files, "claude-code", DENY_READ, "machine")[0] == "fail"
    assert scene.fix("claude-code", DENY_READ, "--unsafe-fixes")["status"] == "fail"
    assert scene.read(WORKFLOW) == files[WORKFLOW]


def test_a_workflow_is_the_only_sign_and_a_fleet_reads_it_from_git(scene):
    scene.write({"/policy.yaml": {"version": 1, "rules": [{"id": "a", **APPROVALS}]}})
    scene.write(script("codex exec --yolo hi"))
    scene.git("add", "-A")
    scene.git("commit", "-qm", "Add a workflow")
    mirror = scene.path("/mirrors/one.git")
    scene.git("clone", "-q", "--mirror", ".", str(mirror))
    run = scene.run(
        "fleet", mirror.parent, "--policy", scene.path("/policy.yaml"), "--format", "json"
    )
    assert run.code == 1
    assert f"started by {WORKFLOW} (job review), its sandbox is off" in run.out


def test_other_workflows_add_nothing_and_need_no_parser(scene):
    files = script("make test") | {".gitlab-ci.yml": "test:\n  script: [make]\n"}
    scene.write(files | {CONTAINER: {"containerEnv": {"ANTHROPIC_API_KEY": "${localEnv:KEY}"}}})
    assert "nothing was judged" in scene.run("--scope", "repo").out
    program = f"""
        import sys
        from pathlib import Path
        from agent_enforce.ci.discovery import find_launches
        from agent_enforce.plugin.registry import load_registry
        from agent_enforce.world.world import world_at
        world = world_at(Path({str(scene.path(WORKFLOW).parent)!r}), None, Path("/nobody"), {{}})
        tools = list(load_registry().tools.values())
        print(find_launches(world, tools, {{".github", ".gitlab-ci.yml"}}), "ruamel" in sys.modules)
    """
    command = [sys.executable, "-c", dedent(program)]
    assert (
        subprocess.run(command, capture_output=True, text=True, check=True).stdout == "[] False\n"
    )
    scene.write(script("claude -p hi"))
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.endswith(
        "True\n"
    )


def test_an_actions_input_can_redirect_the_model(scene):
    rule = {"providers": {"allow": ["*.openai.com", "chatgpt.com"]}}
    assert outcome(scene, action("openai/codex-action", prompt="hi"), "codex", rule)[0] == "pass"
    files = action("openai/codex-action", **{"responses-api-endpoint": "https://example.com/v1"})
    assert outcome(scene, files, "codex", rule)[0] == "fail"
