"""Files in a subfolder, other than its settings, that weaken the root's."""

import pytest

OPEN_AGENT = "---\npermission:\n  read: allow\n---\n"
DENIED = {"opencode.json": {"permission": {"read": {"*.pem": "deny"}}}}
QUIET = {"privacy": {"usageStatisticsEnabled": False}}
KEYS, OUTBOUND = {"deny-read": ["*.pem"]}, {"outbound": "off"}


@pytest.mark.parametrize("scope", ["machine", "repo"])
@pytest.mark.parametrize(
    ("tool", "rule", "root", "name", "text"),
    [
        ("opencode", KEYS, DENIED, ".opencode/agents/build.md", OPEN_AGENT),
        ("opencode", KEYS, DENIED, ".opencode/agent/team/review.md", OPEN_AGENT),
        (
            "claude-code",
            {"memory-scope": "repository"},
            {},
            ".claude/agents/a.md",
            "---\nname: a\nmemory: user\n---\n",
        ),
        (
            "qwen-code",
            OUTBOUND,
            {".qwen/settings.json": QUIET, "~/.qwen/settings.json": QUIET},
            ".qwen/.env",
            "QWEN_USAGE_STATISTICS_ENABLED=1\n",
        ),
        (
            "gemini-cli",
            OUTBOUND,
            {".gemini/settings.json": QUIET, "~/.gemini/settings.json": QUIET},
            ".gemini/.env",
            "GEMINI_TELEMETRY_ENABLED=1\n",
        ),
    ],
)
def test_it_is_found_from_the_root(scene, scope, tool, rule, root, name, text):
    scene.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
    scene.write(root)
    scene.commit()
    assert scene.check(tool, rule, "--scope", scope)["status"] == "pass"
    scene.write({f"pkg/{name}": text})
    scene.commit()
    verdict = scene.check(tool, rule, "--scope", scope)
    assert verdict["status"] == "fail"
    assert "started in pkg/" in verdict["message"]


def test_a_tools_own_folder_is_no_place_to_start(scene):
    scene.write(DENIED | {"pkg/.opencode/opencode.json": {"permission": "allow"}})
    message = scene.check("opencode", KEYS)["message"]
    assert "started in pkg/," in message
    assert "started in pkg/.opencode" not in message


def test_a_settings_file_that_a_fix_creates_there_passes_the_hook(scene):
    on = {"security": {"environmentVariableRedaction": {"enabled": True}}}
    scene.write({".gemini/settings.json": on, "/etc/gemini-cli/settings.json": on, "sub/a": ""})
    scene.write({"~/.gemini/trustedFolders.json": {str(scene.repo): "TRUST_FOLDER"}})
    scene.env["AWS_TOKEN"] = scene.env["AWS_PROFILE"] = "made-up"
    rule = {"hide-env": ["AWS_*"]}
    assert scene.fix("gemini-cli", rule, cwd="sub")["status"] == "pass"
    assert (scene.repo / "sub/.gemini/settings.json").exists()
    assert scene.check("gemini-cli", rule, "--scope", "repo")["status"] != "fail"
