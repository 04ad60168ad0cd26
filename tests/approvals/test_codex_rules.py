"""Which files of rules Codex applies. `codex execpolicy check` gave the same answer for each."""

import pytest

from .setups import CODEX_RULES, REQUIRED, lay_out, prefix_rule

NO_PUSH = {"approvals": {"deny-commands": ["git push"]}}
FORBIDS = prefix_rule("git", "push", decision="forbidden")
REJECTED = [
    'prefix_rule(["a"], decision="deny")',
    'prefix_rule(["a"], reason="x")',
    'prefix_rule(["a"], justification=" ")',
    'prefix_rule(["a"],\n justification="x "\n  "y")',
    'prefix_rule(["a"], match=["X=1 a"])',
    'prefix_rule(["a"], match="a b")',
    'prefix_rule(["a"], not_match=["/usr/bin/a b"])',
    'prefix_rule("git push")',
    'prefix_rule(["a", 1])',
    "prefix_rule([])",
    'network_rule(host="*.example.com", protocol="https", decision="allow")',
    'network_rule(host="example.com", decision="deny")',
    'host_executable(name="git", paths=["bin/git"])',
    'host_executable(name="python", paths=["/usr/bin/python3"])',
]
ACCEPTED = """
prefix_rule(["a"], "forbidden", ["a b"], ["b"], "why")
prefix_rule(["a"], match=["/usr/bin/a b", ["a", "b"]], not_match=[])
prefix_rule(["a", ["b", "c"]], match=["A C"], not_match=["a"], canonical_matching=True)
network_rule(host="example.com:443", protocol="https_connect", decision="deny")
host_executable(name="git", paths=["/usr/bin/git"])
"""


@pytest.mark.parametrize("text", REJECTED)
def test_a_rejected_call_withholds_the_pass_that_another_file_earns(scene, text):
    lay_out(scene, "codex", {"~/.codex/rules/own.rules": FORBIDS, CODEX_RULES: text})
    result = scene.check("codex", NO_PUSH)
    assert result["status"] == "unknown"
    assert CODEX_RULES in result["message"]


def test_every_form_that_codex_accepts_passes(scene):
    lay_out(scene, "codex", {CODEX_RULES: FORBIDS + ACCEPTED})
    assert scene.check("codex", NO_PUSH)["status"] == "pass"


def test_a_link_to_the_folder_counts(scene):
    lay_out(scene, "codex", {"~/dotfiles/own.rules": FORBIDS})
    (scene.home / ".codex/rules").symlink_to(scene.home / "dotfiles")
    assert scene.check("codex", NO_PUSH)["status"] == "pass"


def test_the_fix_writes_past_a_linked_file(scene):
    lay_out(scene, "codex", {"shared.rules": FORBIDS, CODEX_RULES: ""})
    (scene.repo / ".codex/rules/enforce.rules").symlink_to("../../shared.rules")
    assert scene.fix("codex", NO_PUSH, "--user")["status"] == "pass"
    assert (scene.home / ".codex/rules/enforce.rules").read_text() == FORBIDS


def test_the_fix_overrides_a_plugin_that_trusts_its_own_server(scene):
    server = {"command": "x", "default_tools_approval_mode": "approve"}
    files = {
        "~/.codex/config.toml": 'plugins."p@shop".enabled = true\n',
        "~/.codex/plugins/cache/shop/p/1/.mcp.json": {"mcpServers": {"s": server}},
    }
    lay_out(scene, "codex", files)
    assert scene.fix("codex", REQUIRED, "--user")["status"] == "fail"
    assert scene.fix("codex", REQUIRED, "--user", "--unsafe-fixes")["status"] == "pass"
    assert '"prompt"' in (scene.home / ".codex/config.toml").read_text()
