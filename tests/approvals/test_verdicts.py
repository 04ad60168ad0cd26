"""What `approvals` says of each switch, and what its fixes leave."""

import pytest

from .setups import (
    APPROVE,
    CLAUDE,
    CLAUDE_USER,
    CODEX,
    CODEX_RULES,
    COPILOT_APPROVES,
    COPILOT_HOOKS,
    COPILOT_MANAGED,
    COPILOT_SAVED,
    COPILOT_USER,
    GEMINI,
    GEMINI_POLICY,
    GEMINI_USER,
    GRANT,
    NO_PUSH,
    OPENCODE,
    QWEN,
    REQUIRED,
    answering,
    bash,
    header,
    hook,
    lay_out,
    policy,
    prefix_rule,
    rules,
    saved,
)

BYPASS = rules(defaultMode="bypassPermissions")
STRICT_SANDBOX = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
SERVER = {"mcpServers": {"x": {"command": "x"}}}
TRUSTED_SERVER = {"mcpServers": {"x": {"command": "x", "trust": True}}}
AUTO_EDIT = {"tools": {"approvalMode": "auto-edit"}}
FULL_ACCESS = 'sandbox_mode = "danger-full-access"\n'
UNASKED_INSIDE = {"sandbox": STRICT_SANDBOX | {"autoAllowBashIfSandboxed": True}}
ADDS_A_RULE = answering({"updatedPermissions": [{"type": "addRules", "behavior": "allow"}]})


def writable(folder):
    return f'[sandbox_workspace_write]\nwritable_roots = ["{folder}"]\n'


def opened(folder):
    return inside(filesystem={"allowWrite": [folder]})


def inside(**more):
    return {"sandbox": UNASKED_INSIDE["sandbox"] | more}


def profile(entry):
    return f'default_permissions = "x"\n[permissions.x.filesystem]\n"{entry}" = "write"\n'


# Each has the tool, its files, and the code of the failure.
MENDED = [
    ("claude-code", {CLAUDE_USER: BYPASS}, "approvals-off"),
    ("claude-code", {CLAUDE_USER: BYPASS, CLAUDE: BYPASS}, "approvals-off"),
    ("claude-code", {CLAUDE_USER: rules(defaultMode="auto")}, "model-approves"),
    ("claude-code", {CLAUDE: rules(allow=["Bash", "Read", "Bash(sh:*)"])}, "any-command-allowed"),
    ("claude-code", {CLAUDE: rules(allow=["PowerShell"], ask=["Bash"])}, "any-command-allowed"),
    ("claude-code", {CLAUDE: rules(allow=["Bash(sh)"])}, "any-command-allowed"),
    ("claude-code", {CLAUDE: rules(allow=["mcp__github"])}, "server-trusted"),
    ("claude-code", {CLAUDE: {"enableAllProjectMcpServers": True}}, "option-unmet"),
    ("claude-code", {CLAUDE: hook(APPROVE)}, "hook-approves"),
    (
        "claude-code",
        {CLAUDE: hook("sh ok.sh", "PermissionRequest"), "ok.sh": GRANT},
        "hook-approves",
    ),
    ("codex", {CODEX: FULL_ACCESS}, "approvals-off"),
    ("codex", {CODEX: 'default_permissions = ":danger-full-access"\n'}, "approvals-off"),
    ("codex", {CODEX: 'approvals_reviewer = "auto_review"\n'}, "model-approves"),
    ("codex", {CODEX_RULES: '# Ours.\nprefix_rule(\n  ["python3"],\n)\n'}, "any-command-allowed"),
    ("codex", {".codex/hooks.json": hook(GRANT, "PermissionRequest")}, "hook-approves"),
    (
        "codex",
        {CODEX: '[mcp_servers.x]\ncommand = "x"\ndefault_tools_approval_mode = "approve"\n'},
        "server-trusted",
    ),
    ("gemini-cli", {GEMINI: {"tools": {"allowed": ["run_shell_command"]}}}, "any-command-allowed"),
    ("gemini-cli", {GEMINI: {"tools": {"allowed": ["ShellTool(node)"]}}}, "any-command-allowed"),
    ("gemini-cli", {GEMINI_POLICY: policy("allow", toolName="*")}, "any-command-allowed"),
    (
        "gemini-cli",
        {GEMINI_POLICY: policy("allow", commandRegex="python3 .*")},
        "any-command-allowed",
    ),
    ("gemini-cli", {GEMINI_POLICY: policy("allow", toolName="*", mcpName="x")}, "server-trusted"),
    ("gemini-cli", {GEMINI: TRUSTED_SERVER}, "server-trusted"),
    ("gemini-cli", {GEMINI_USER: {"security": {"disableYoloMode": True}}}, "plan-ends-in-yolo"),
    ("gemini-cli", {GEMINI: {"experimental": {"plan": True}}}, "plan-ends-in-yolo"),
    (
        "gemini-cli",
        {
            GEMINI_USER: {"general": {"defaultApprovalMode": "plan"}},
            GEMINI_POLICY: policy("deny", toolName="enter_plan_mode"),
        },
        "plan-ends-in-yolo",
    ),
    ("qwen-code", {QWEN: AUTO_EDIT | rules(ask=["Skill"])}, "skill-opens-shell"),
    ("qwen-code", {QWEN: rules(allow=["Skill(review)"])}, "skill-opens-shell"),
    ("qwen-code", {QWEN: rules(allow=["Agent(Explore)"], ask=["Skill"])}, "skill-opens-shell"),
    ("gemini-cli", {GEMINI: SERVER | {"mcp": {"autoAllowInHeadless": True}}}, "server-trusted"),
    ("qwen-code", {QWEN: {"tools": {"approvalMode": "yolo"}}}, "approvals-off"),
    ("qwen-code", {QWEN: {"approvalMode": "YOLO"}}, "approvals-off"),
    ("qwen-code", {QWEN: rules(allow=["Bash(python3)", "Read"])}, "any-command-allowed"),
    ("qwen-code", {QWEN: {"tools": {"allowed": ["run_shell_command"]}}}, "any-command-allowed"),
    ("qwen-code", {QWEN: TRUSTED_SERVER}, "server-trusted"),
    ("qwen-code", {QWEN: hook(GRANT, "PermissionRequest", "")}, "hook-approves"),
    ("copilot-cli", {COPILOT_USER: {"defaultPermissionMode": "allow-all"}}, "approvals-off"),
    ("copilot-cli", {COPILOT_USER: {"defaultPermissionMode": "assisted"}}, "model-approves"),
    ("copilot-cli", {COPILOT_HOOKS: COPILOT_APPROVES}, "hook-approves"),
    (
        "copilot-cli",
        {COPILOT_SAVED: saved(kind="commands", commandIdentifiers=["ls", "sh"])},
        "any-command-allowed",
    ),
    (
        "copilot-cli",
        {COPILOT_SAVED: saved(kind="mcp", serverName="x", toolName=None)},
        "server-trusted",
    ),
    ("opencode", {}, "any-command-allowed"),
    ("opencode", {OPENCODE: {"permission": "allow"}}, "any-command-allowed"),
    ("opencode", {OPENCODE: bash({"*": "ask", "node *": "allow"})}, "any-command-allowed"),
    ("opencode", {OPENCODE: bash("ask") | {"agent": {"x": bash("allow")}}}, "any-command-allowed"),
    (
        "opencode",
        {OPENCODE: bash("ask") | {"mcp": {"x": {"type": "local", "command": ["x"]}}}},
        "server-trusted",
    ),
]
LEFT_TO_A_PERSON = [
    ("codex", {CODEX: writable("/")}, "sandbox-writes-home"),
    ("codex", {CODEX: writable("~/")}, "sandbox-writes-home"),
    ("codex", {CODEX: writable("{REPO}/..")}, "sandbox-writes-home"),
    ("codex", {CODEX: profile(":root")}, "sandbox-writes-home"),
    *(
        ("codex", {CODEX: writable(folder)}, "sandbox-writes-rules")
        for folder in ("/etc", "/etc/codex/rules", "/Library", "~/.codex", "{REPO}/.codex")
    ),
    *(
        ("claude-code", {CLAUDE: opened(folder)}, "sandbox-writes-rules")
        for folder in ("/etc", "/private/etc/profile.d", "~/.zshenv")
    ),
    (
        "claude-code",
        {CLAUDE: UNASKED_INSIDE | rules(additionalDirectories=["/"])},
        "sandbox-writes-home",
    ),
    (
        "claude-code",
        {CLAUDE: UNASKED_INSIDE, CLAUDE_USER: rules(allow=["Edit(~/**)"])},
        "sandbox-writes-home",
    ),
    (
        "gemini-cli",
        {GEMINI: {"--sandbox": True, "tools": {"core": ["run_shell_command"]}}},
        "any-command-allowed",
    ),
    (
        "claude-code",
        {".claude/skills/x/SKILL.md": header("allowed-tools: Read Bash(sh *)")},
        "any-command-allowed",
    ),
    (
        "claude-code",
        {".claude/agents/x.md": header("permissionMode: bypassPermissions")},
        "approvals-off",
    ),
    ("codex", {CODEX_RULES: prefix_rule(["ls", "node"])}, "any-command-allowed"),
    ("codex", {".codex/agents/x.toml": FULL_ACCESS}, "approvals-off"),
    ("gemini-cli", {GEMINI: SERVER | {"mcp": {"allowed": ["x"]}}}, "server-trusted"),
    (
        "gemini-cli",
        {
            GEMINI: {"tools": {"allowed": ["run_shell_command"], "sandbox": True}},
            ".env": "GEMINI_SANDBOX=false",
        },
        "any-command-allowed",
    ),
    ("qwen-code", {".qwen/agents/x.md": header("approvalMode: yolo")}, "approvals-off"),
    (
        "qwen-code",
        {".qwen/skills/x/SKILL.md": header("allowedTools: [Bash]")},
        "any-command-allowed",
    ),
    ("copilot-cli", {"$COPILOT_ALLOW_ALL": "Yes"}, "approvals-off"),
    ("copilot-cli", {COPILOT_MANAGED: rules(allow=["Shell(*)"])}, "any-command-allowed"),
    ("opencode", {OPENCODE: {"permission": {"bash": "ask", "*": "allow"}}}, "any-command-allowed"),
    (
        "cursor",
        {".cursor/cli.json": rules(allow=["Shell(ls)", "Shell(bash)"])},
        "any-command-allowed",
    ),
    ("cursor", {".cursor/cli.json": rules(allow=["Mcp(x:*)"])}, "server-trusted"),
]
UNKNOWN = [
    ("claude-code", {CLAUDE: hook(ADDS_A_RULE, "PermissionRequest", "Write")}, "hook-may-approve"),
    (
        "copilot-cli",
        {".github/skills/x/SKILL.md": header("allowed-tools: shell")},
        "skill-may-approve",
    ),
    ("claude-code", {CLAUDE: hook(APPROVE.replace("allow", "al''low"))}, "hook-may-approve"),
    ("claude-code", {CLAUDE: hook("npx some-guard", matcher="Edit|Ba.*")}, "hook-may-approve"),
    ("claude-code", {CLAUDE: rules(allowAll=True)}, "unlisted-key"),
    ("claude-code", {CLAUDE_USER: inside(allowNestedUserNamespaces=True)}, "unmodelled-input"),
    ("codex", {CODEX_RULES: 'for x in ["sh"]:\n  prefix_rule([x])\n'}, "computed-rules"),
    ("codex", {CODEX_RULES: "prefix_rule(["}, "unreadable-file"),
    ("gemini-cli", {GEMINI_POLICY: policy("allow", commandRegex="[a-z]+ .*")}, "rule-not-followed"),
    ("qwen-code", {QWEN: {"dualOutput": {"inputFile": "answers"}}}, "unmodelled-input"),
    ("copilot-cli", {COPILOT_SAVED: "{"}, "unreadable-file"),
    (
        "opencode",
        {OPENCODE: bash("ask"), ".opencode/plugins/x.js": '({"permission.ask": yes})'},
        "code-may-approve",
    ),
    ("cursor", {".cursor/cli.json": rules(allow=["Shell(npm:test)"])}, "not-in-a-file"),
]
PASSING = [
    ("gemini-cli", {GEMINI_USER: {}, "~/.gemini/trustedFolders.json": {}}),
    ("qwen-code", {QWEN: AUTO_EDIT | rules(ask=["Bash"])}),
    ("qwen-code", {QWEN: AUTO_EDIT | {"skills": {"disabledLevels": ["bundled"]}}}),
    ("qwen-code", {QWEN: rules(allow=["Skill", "Agent"], ask=["Skill", "Agent"])}),
    ("qwen-code", {QWEN: rules(allow=["Skill(dataviz)"])}),
    ("codex", {CODEX: writable("~/.cache")}),
    ("claude-code", {CLAUDE: UNASKED_INSIDE | rules(additionalDirectories=["~/notes"])}),
    ("claude-code", {CLAUDE: hook(GRANT, "PermissionRequest", "Write")}),
    ("claude-code", {}),
    ("claude-code", {CLAUDE: BYPASS}),
    ("claude-code", {CLAUDE_USER: BYPASS, CLAUDE: rules(disableBypassPermissionsMode="disable")}),
    ("claude-code", {CLAUDE: rules(allow=["*", "Bash(npm test:*)", "mcp__github__get_issue"])}),
    ("claude-code", {CLAUDE: rules(allow=["Bash(python:*)"]), CLAUDE_USER: rules(ask=["Bash"])}),
    ("claude-code", {CLAUDE: hook("./format.sh", matcher="Edit|Write")}),
    ("claude-code", {CLAUDE: hook("echo 'Mind the tests.' >&2")}),
    ("claude-code", {CLAUDE: hook(APPROVE) | {"disableAllHooks": True}}),
    ("codex", {CODEX: 'approval_policy = "never"\n'}),
    (
        "codex",
        {CODEX_RULES: prefix_rule("/bin/zsh", "-lc", "ls *.py") + prefix_rule("npm", "test")},
    ),
    ("codex", {CODEX_RULES: prefix_rule("sh") + prefix_rule("sh", decision="prompt")}),
    ("codex", {CODEX: FULL_ACCESS, "~/.codex/config.toml": ""}),
    ("gemini-cli", {GEMINI: SERVER | {"tools": {"allowed": ["run_shell_command(npm test)"]}}}),
    ("gemini-cli", {GEMINI_POLICY: policy("allow", commandRegex="npm (test|ci)\\b")}),
    ("gemini-cli", {GEMINI_POLICY: policy("allow") + policy("ask_user", 200)}),
    ("gemini-cli", {GEMINI: {"tools": {"allowed": ["run_shell_command"], "sandbox": "docker"}}}),
    ("qwen-code", {QWEN: rules(allow=["Bash(npm test)"])}),
    ("qwen-code", {QWEN: rules(allow=["Bash"], ask=["Shell"])}),
    ("copilot-cli", {COPILOT_SAVED: saved(kind="commands", commandIdentifiers=["git status"])}),
    (
        "copilot-cli",
        {"$COPILOT_ALLOW_ALL": "1", COPILOT_USER: rules(disableBypassPermissionsMode="disable")},
    ),
    ("opencode", {OPENCODE: bash({"*": "ask", "git status *": "allow"})}),
    ("opencode", {OPENCODE: {"permission": "ask"}}),
]


def codes(result, status):
    return {each["code"] for each in result["findings"] if each["status"] == status}


@pytest.mark.parametrize(("tool", "files", "code"), MENDED)
def test_a_switch_fails_until_an_unsafe_fix_mends_it(scene, tool, files, code):
    lay_out(scene, tool, files)
    before = scene.check(tool, REQUIRED)
    assert codes(before, "fail") == {code}
    assert scene.fix(tool, REQUIRED, "--user", "--unsafe-fixes")["status"] == "pass"


@pytest.mark.parametrize(("tool", "files", "code"), LEFT_TO_A_PERSON)
def test_what_no_fix_can_mend_fails(scene, tool, files, code):
    lay_out(scene, tool, files)
    assert codes(scene.check(tool, REQUIRED), "fail") == {code}


@pytest.mark.parametrize(("tool", "files", "code"), UNKNOWN)
def test_what_cannot_be_followed_is_unknown(scene, tool, files, code):
    lay_out(scene, tool, files)
    result = scene.check(tool, REQUIRED)
    assert (result["status"], codes(result, "unknown")) == ("unknown", {code})


@pytest.mark.parametrize(("tool", "files"), PASSING)
def test_narrow_rules_and_switches_without_effect_pass(scene, tool, files):
    lay_out(scene, tool, files)
    assert scene.check(tool, REQUIRED)["status"] == "pass"


SOCKETS = {"network": {"allowAllUnixSockets": True}}


@pytest.mark.parametrize(
    ("tool", "files", "status"),
    [
        ("codex", {CODEX: writable("~/.pyenv/shims")}, "fail"),
        ("codex", {CODEX: writable("~/.codex/worktrees")}, "fail"),
        ("codex", {CODEX: writable("/etc/nginx")}, "fail"),
        ("codex", {CODEX: writable("{REPO}/.git")}, "fail"),
        ("codex", {CODEX: "sandbox_workspace_write.network_access = true\n"}, "fail"),
        ("codex", {CODEX_RULES: prefix_rule("cp")}, "fail"),
        ("codex", {CODEX: writable("{REPO}/build")}, "pass"),
        ("claude-code", {CLAUDE: opened("~/.local")}, "fail"),
        ("claude-code", {CLAUDE: opened("~/.claude")}, "fail"),
        ("claude-code", {CLAUDE: inside(**SOCKETS)}, "fail"),
        ("claude-code", {CLAUDE: inside(network={"allowUnixSockets": ["/run/a.sock"]})}, "fail"),
        (
            "claude-code",
            {CLAUDE: {"sandbox": STRICT_SANDBOX | SOCKETS} | rules(allow=["Bash"])},
            "fail",
        ),
        ("claude-code", {CLAUDE: {"sandbox": STRICT_SANDBOX | SOCKETS}}, "pass"),
        ("claude-code", {CLAUDE: opened("/tmp")}, "pass"),
    ],
)
def test_a_way_out_that_needs_another_program_is_the_shell_route(scene, tool, files, status):
    lay_out(scene, tool, files)
    for program in ("bwrap", "socat"):
        (scene.bin / program).touch(0o755)
    assert scene.check(tool, REQUIRED)["status"] == "pass"
    assert scene.check(tool, REQUIRED | {"closed": ["shell"]})["status"] == status


def test_a_writable_folder_of_dotfiles_holds_the_start_up_file(scene):
    lay_out(scene, "codex", {CODEX: writable("~/dotfiles"), "~/dotfiles/zshrc": ""})
    assert scene.check("codex", REQUIRED)["status"] == "pass"
    (scene.home / ".zshrc").symlink_to("dotfiles/zshrc")
    assert codes(scene.check("codex", REQUIRED), "fail") == {"sandbox-writes-rules"}


def test_a_fix_takes_out_only_the_wide_rules_and_waits_for_consent(scene):
    allowed = ["Bash(ls:*)", "Bash", "Bash(npm test)", "Bash(ROOM=abc123 node *)", "Read"]
    lay_out(scene, "claude-code", {CLAUDE: rules(allow=allowed)})
    refused = scene.fix("claude-code", REQUIRED)
    assert refused["status"] == "fail"
    assert "abc123" not in str([each["message"] for each in refused["findings"]])
    scene.fix("claude-code", REQUIRED, "--unsafe-fixes", "--scope", "repo")
    kept = ["Bash(ls:*)", "Bash(npm test)", "Read"]
    assert [each for each in allowed if f'"{each}"' in scene.read(CLAUDE)] == kept


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({}, "pass"),
        ({"allowUnsandboxedCommands": True}, "fail"),
        ({"failIfUnavailable": False}, "fail"),
        ({"excludedCommands": ["docker"]}, "fail"),
        ({"filesystem": {"allowWrite": ["~/"]}}, "fail"),
        ({"filesystem": {"allowWrite": ["/etc"]}}, "fail"),
        ({"filesystem": {"allowWrite": ["~/.cache", ".."]}}, "pass"),
    ],
)
def test_a_blanket_rule_passes_only_where_no_command_leaves_the_sandbox(scene, change, status):
    scene.write({CLAUDE: rules(allow=["Bash"]) | {"sandbox": STRICT_SANDBOX | change}})
    assert scene.check("claude-code", REQUIRED, "--scope", "repo")["status"] == status


@pytest.mark.parametrize(
    ("tool", "files"),
    [
        ("claude-code", {CLAUDE: rules(deny=["Bash(git push)", "Bash(git push --force:*)"])}),
        ("codex", {CODEX_RULES: prefix_rule("git", "push", decision="prompt")}),
        ("gemini-cli", {GEMINI_POLICY: policy("deny", commandPrefix="git push", modes=["plan"])}),
        ("qwen-code", {QWEN: rules(deny=["Bash(git push origin)"])}),
        ("opencode", {OPENCODE: bash({"*": "ask", "git push *": "deny", "git *": "ask"})}),
    ],
)
def test_a_command_is_denied_only_with_any_arguments_and_a_safe_fix_does_that(scene, tool, files):
    lay_out(scene, tool, files)
    assert codes(scene.check(tool, NO_PUSH), "fail") == {"command-not-denied"}
    assert scene.fix(tool, NO_PUSH)["status"] == "pass"


@pytest.mark.parametrize("value", ["off", {}, {"deny-commands": []}, {"deny-commands": ["a; b"]}])
def test_a_bad_value_is_an_error(scene, value):
    scene.write({".enforce.yaml": {"version": 1, "rules": [{"id": "r", "approvals": value}]}})
    run = scene.run()
    assert run.code == 2
    assert ".enforce.yaml" in run.err


@pytest.mark.parametrize("name", [OPENCODE, "~/.config/opencode/opencode.json"])
def test_opencodes_fix_turns_no_denial_into_a_question(scene, name):
    lay_out(scene, "opencode", {name: bash({"rm *": "deny"})})
    assert scene.fix("opencode", REQUIRED, "--user", "--unsafe-fixes")["status"] == "pass"
    assert scene.check("opencode", {"approvals": {"deny-commands": ["rm"]}})["status"] == "pass"
