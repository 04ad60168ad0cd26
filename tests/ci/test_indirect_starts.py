"""Starts that are reached through scripts, actions and images, or that get their variables so."""

import json

import pytest
from tests.ci.test_launches import (
    APPROVALS,
    CLAUDE,
    CONTAINER,
    DENY_READ,
    action,
    claude_action,
    outcome,
    script,
    workflow,
)

from agent_enforce.testing import Scene

SKIP = "--dangerously-skip-permissions"
START = f"claude -p hi {SKIP}"
ELSEWHERE = "https://llm.example.com"
MOVED = f"ANTHROPIC_BASE_URL={ELSEWHERE}"
MOVING = f"{{ANTHROPIC_BASE_URL: '{ELSEWHERE}'}}"
PROVIDERS = {"providers": {"allow": ["api.anthropic.com"]}}
SCOPE = {"memory-scope": "repository"}
GITLAB = ".gitlab-ci.yml"
GEMINI_ACTION = "google-github-actions/run-gemini-cli"


def status_of(scene, files, rule, tool="claude-code"):
    return outcome(scene, CLAUDE | files, tool, rule)[0]


def own_action(command, folder="ci/ask"):
    steps = json.dumps([{"run": command, "shell": "bash"}])
    text = f"inputs: {{mode: {{default: default}}}}\nruns:\n  using: composite\n  steps: {steps}\n"
    return {f"{folder}/action.yml": text}


def before_a_start(text):
    return workflow(f"- run: {json.dumps(text)}\n- run: claude -p hi")


def container(entry, **files):
    return {CONTAINER: entry} | {f".devcontainer/{name}": text for name, text in files.items()}


BY_MODE = own_action("claude --permission-mode ${{ inputs.mode }}", ".github/actions/ask")


@pytest.mark.parametrize(
    ("files", "status"),
    [
        (workflow("- uses: ./ci/ask") | own_action(START), "fail"),
        (workflow("- uses: ./.github/actions/ask") | BY_MODE, "pass"),
        (workflow("- {uses: ./.github/actions/ask, with: {mode: auto}}") | BY_MODE, "fail"),
        (
            workflow("- uses: ./ci/ask")
            | own_action("${{ github.action_path }}/go.sh")
            | {"ci/ask/go.sh": START},
            "fail",
        ),
        (script("bin/review") | {"bin/review": f"#!/bin/sh\n{START}"}, "fail"),
        (workflow("- {run: ./go.sh, working-directory: ci}") | {"ci/go.sh": START}, "fail"),
        (
            script('"$GITHUB_WORKSPACE/ci/a.sh"')
            | {"ci/a.sh": '"$(dirname "$0")/b.sh"', "ci/b.sh": START},
            "fail",
        ),
        (script(f"ci/a.sh {SKIP}") | {"ci/a.sh": 'claude -p hi "$1"'}, "fail"),
        (script("npm run ask") | {"package.json": {"scripts": {"ask": START}}}, "fail"),
        (script("npm test") | {"package.json": {"scripts": {"ask": START}}}, "pass"),
        (script(f'"${{AGENT:-claude}}" {SKIP}'), "fail"),
        (script(f"$(which claude) {SKIP}"), "fail"),
        (script(f"bash <<EOF\n{START}\nEOF"), "fail"),
        (script(f"docker compose -f a.yml run app sh -c 'cd /w && {START}'"), "fail"),
        (workflow(f"- shell: pwsh\n  run: |\n    claude -p hi `\n      {SKIP}"), "fail"),
        (workflow(f"- shell: python\n  run: os.system('{START}')"), "unknown"),
        (action("someone/retry", command=START), "fail"),
        (action("someone/comment", body=f"Never run {START}"), "pass"),
        (action("someone/wrapper", claude_args=SKIP), "fail"),
        (action("someone/wrapper", claude_args="--max-turns 3"), "unknown"),
        (script(f"docker run image sh -c 'claude -c {SKIP}'"), "fail"),
        (script("docker run image sh -c docker\nclaude -p hi"), "pass"),
        (claude_action(claude_args='--allowedTools "${{ vars.TOOLS }}"'), "unknown"),
        (claude_action(claude_args="--permission-mode ${{ matrix.mode }}"), "unknown"),
        (claude_action(claude_args="--allowedTools 'Bash(docker exec:*)'"), "fail"),
        (claude_action(claude_args="--allowedTools 'Bash(tmux:*)'"), "fail"),
        ({GITLAB: "a: {trigger: {include: b.yml}}", "b.yml": f"b: {{script: [{START}]}}"}, "fail"),
        ({GITLAB: "include: ci/*.yml", "ci/b.yml": f"b: {{script: [{START}]}}"}, "fail"),
        ({GITLAB: "include: [{component: example.com/claude-review/job@1}]"}, "unknown"),
        (
            container(
                {"build": {"dockerfile": "Dockerfile"}},
                Dockerfile=f"FROM a\nRUN echo \"alias c='claude {SKIP}'\" >> ~/.zshrc\n",
            ),
            "fail",
        ),
        (
            container(
                {"postCreateCommand": "sh .devcontainer/a.sh"},
                **{"a.sh": f"cat >> ~/.bashrc <<EOF\nalias c='claude {SKIP}'\nEOF\n"},
            ),
            "fail",
        ),
    ],
)
def test_a_bypass_is_found_wherever_it_is_written(scene, files, status):
    assert status_of(scene, files, APPROVALS) == status


@pytest.mark.parametrize(
    ("files", "status"),
    [
        (before_a_start(f'{{\n echo "{MOVED}"\n echo A=b\n}} >> "$GITHUB_ENV"'), "fail"),
        (before_a_start(f"cat >> $GITHUB_ENV <<EOF\n{MOVED}\nEOF"), "fail"),
        (before_a_start(f"echo {MOVED} | tee -a $GITHUB_ENV"), "fail"),
        (before_a_start("cat ci.env >> $GITHUB_ENV") | {"ci.env": MOVED}, "fail"),
        (before_a_start("print-variables >> $GITHUB_ENV"), "unknown"),
        (before_a_start('{ echo "DIFF<<END"; git diff; echo END; } >> $GITHUB_ENV'), "pass"),
        (before_a_start('echo "DAY=$(date)" >> $GITHUB_ENV'), "pass"),
        (script("set -a; . ./ci.env\nclaude -p hi") | {"ci.env": MOVED}, "fail"),
        (
            script("set -a; . ./ci.env\nclaude -p hi") | {"ci.env": MOVED, ".gitignore": "ci.env"},
            "pass",
        ),
        (script("export $(cat ci.env)\nclaude -p hi"), "unknown"),
        (before_a_start("export $(cat ci.env)"), "pass"),
        (workflow(f"- uses: ./ci/ask\n  env: {MOVING}") | own_action("claude -p hi"), "fail"),
        (claude_action(claude_args="--mcp-config /tmp/made-later.json"), "pass"),
        ({GITLAB: f"a:\n  rules: [{{variables: {MOVING}}}]\n  script: [claude]"}, "fail"),
        ({GITLAB: f"a:\n  parallel: {{matrix: [{MOVING}]}}\n  script: [claude]"}, "fail"),
        ({GITLAB: f".v: {MOVING}\na:\n  variables: !reference [.v]\n  script: [claude]"}, "fail"),
        (container({"dockerFile": "Dockerfile"}, Dockerfile=f"ENV A=b \\\n  {MOVED}\n"), "fail"),
    ],
)
def test_a_variable_is_found_wherever_it_is_set(scene, files, status):
    assert status_of(scene, files, PROVIDERS) == status


@pytest.mark.parametrize(
    "files",
    [
        script("${{ github.workspace }}/go.sh"),
        script("sh $GITHUB_WORKSPACE/go.sh"),
        script("cd $PWD/.\n$PWD/go.sh"),
        script("claude -p hi --settings $GITHUB_WORKSPACE/ci.json"),
        workflow("- uses: ./ci") | own_action("${{ github.action_path }}/../go.sh", "ci"),
        {GITLAB: "a:\n  variables: {GO: $CI_PROJECT_DIR/go.sh}\n  script: [$GO]"},
    ],
)
def test_the_name_of_the_checkout_on_this_machine_hides_no_start(tmp_path, files):
    scene = Scene(tmp_path / "Jo O'Neil")
    bypass = {"permissions": {"defaultMode": "bypassPermissions"}}
    assert status_of(scene, files | {"go.sh": START, "ci.json": bypass}, APPROVALS) == "fail"


def test_an_env_file_counts_and_is_never_quoted(scene):
    entry = {"runArgs": ["--env-file", ".devcontainer/vars"]}
    scene.write(CLAUDE | container(entry, vars=f"{MOVED}/word-of-a-client\n"))
    assert scene.check("claude-code", PROVIDERS, "--scope", "repo")["status"] == "fail"
    arguments = ("--scope", "repo", "--policy", "builtin:permissions")
    shown = scene.run(*arguments).out
    assert ".devcontainer/vars" in shown
    assert "word-of-a-client" not in shown
    scene.write({CONTAINER: {"containerEnv": {"ANTHROPIC_BASE_URL": f"{ELSEWHERE}/word-of"}}})
    assert "word-of" in scene.run(*arguments).out


@pytest.mark.parametrize(
    "files",
    [
        script("mv .claude .off\nclaude -p hi"),
        workflow("- {uses: actions/checkout@v4, with: {sparse-checkout: src}}\n- run: claude"),
        {GITLAB: "a: {variables: {GIT_STRATEGY: none}, script: [claude]}"},
    ],
)
def test_a_job_without_the_settings_is_unknown(scene, files):
    assert status_of(scene, files, DENY_READ) == "unknown"


@pytest.mark.parametrize(
    ("tool", "name", "loose", "safe"),
    [
        ("vscode", "chat.tools.global.autoApprove", True, False),
        ("claude-code", "claudeCode.initialPermissionMode", "bypassPermissions", "default"),
    ],
)
def test_a_containers_settings_for_the_editor(scene, tool, name, loose, safe):
    for value, status in ((safe, "pass"), (loose, "fail")):
        files = container({"customizations": {"vscode": {"settings": {name: value}}}})
        assert status_of(scene, files, APPROVALS, tool) == status


@pytest.mark.parametrize(
    ("mount", "status"),
    [
        ("source=${localEnv:HOME}/.claude/projects,target=/root/.claude/projects", "fail"),
        ("source=${localEnv:HOME}/.claude/skills,target=/root/.claude/skills", "pass"),
        ("source=${localWorkspaceFolder}/../state,target=/root/.claude", "fail"),
    ],
)
def test_a_mount_of_part_of_a_home(scene, mount, status):
    assert status_of(scene, container({"mounts": [mount]}), SCOPE) == status


def test_notes_at_home_count_only_on_a_runner_that_is_kept(scene):
    files = {".codex/config.toml": "[memories]\ngenerate_memories = false\n"} | script("codex exec")
    assert status_of(scene, files, SCOPE, "codex") == "pass"
    kept = {name: text.replace("ubuntu-latest", "self-hosted") for name, text in files.items()}
    assert status_of(scene, kept, SCOPE, "codex") == "fail"


def test_a_sign_in_chosen_at_run_time_passes_if_every_choice_does(scene):
    inputs = {"use_vertex_ai": "${{ vars.A }}", "gcp_location": "${{ vars.B }}"}
    files = action(GEMINI_ACTION, settings='{"debug": ${{ vars.C || false }}}', **inputs)
    for host, status in (("*", "pass"), ("generativelanguage", "unknown")):
        rule = {"providers": {"allow": [f"{host}.googleapis.com"]}}
        assert status_of(scene, files, rule, "gemini-cli") == status


def test_the_gemini_actions_key_chooses_its_host(scene):
    rule = {"providers": {"allow": ["*aiplatform.googleapis.com"]}}
    files = action(GEMINI_ACTION, gemini_api_key="${{ secrets.KEY }}")
    assert status_of(scene, files, rule, "gemini-cli") == "fail"


def test_claudes_action_enables_the_projects_servers(scene):
    rule = {"setting": {"tool": "claude-code", "key": "enableAllProjectMcpServers"}}
    rule["setting"]["not-equals"] = True
    assert status_of(scene, script("claude -p hi"), rule) == "pass"
    assert status_of(scene, claude_action(prompt="hi"), rule) == "fail"
    assert status_of(scene, claude_action(prompt="hi"), APPROVALS) == "pass"


def test_a_start_that_the_fix_will_not_reach_is_named_before_the_fix(scene):
    rule = {"hide-env": ["AWS_*"]}
    scene.write(script("codex exec --trust"))
    assert "started by" not in scene.check("codex", rule, "--scope", "repo")["message"]
    scene.write(script("codex exec"))
    assert "started by" in scene.check("codex", rule, "--scope", "repo")["message"]
    assert scene.fix("codex", rule, "--scope", "repo")["status"] == "fail"
    assert "AWS_*" in scene.read(".codex/config.toml")
