"""Inputs that the differential run showed to reach the model, or to undo a denial."""

import base64
import plistlib

import pytest

TOKEN = "ghp" + "_Zx8Qm3Vt7Lp2Rk9Wd4Hs6Nb1Yc5Fj0Ga8Ue3"
CLAUDE, CODEX = "~/.claude/settings.json", "~/.codex/config.toml"


@pytest.mark.parametrize(
    ("tool", "files"),
    [
        ("claude-code", lambda text: {CLAUDE: {"sandbox": {"filesystem": {"allowWrite": [text]}}}}),
        (
            "claude-code",
            lambda text: {
                CLAUDE: {"autoMemoryDirectory": "~/notes"},
                "~/notes/a/b.md": f"---\ndescription: {text}\n---\n",
            },
        ),
        ("codex", lambda text: {CODEX: f'[tools.web_search.location]\nregion = "{text}"\n'}),
    ],
)
def test_a_token_there_fails_no_secrets(scene, tool, files):
    for text, status in (("plain", "pass"), (TOKEN, "fail")):
        scene.write(files(text))
        assert scene.check(tool, {"no-secrets": True})["status"] == status


@pytest.mark.parametrize(("mode", "status"), [("read-only", "fail"), ("workspace-write", "pass")])
def test_a_managed_read_only_mode_drops_a_workspace_profile(scene, mode, status):
    managed = (
        f'sandbox_mode = "{mode}"\ndefault_permissions = "guard"\n'
        '[permissions.guard]\nextends = ":workspace"\n'
        'filesystem = {":workspace_roots" = {"**/*.pem" = "deny"}}\n'
    )
    scene.write({"/etc/codex/managed_config.toml": managed})
    assert scene.check("codex", {"deny-read": ["*.pem"]})["status"] == status


@pytest.mark.parametrize("maker", ["gemini", "qwen"])
@pytest.mark.parametrize("scope", ["machine", "repo"])
def test_a_command_takes_in_a_folder_but_not_its_ignored_files(scene, maker, scope):
    tool = {"gemini": "gemini-cli", "qwen": "qwen-code"}[maker]
    scene.write({f".{maker}/commands/a.toml": 'prompt = "Read `@{ docs }` and @{absent.md}"\n'})
    scene.write({"docs/deep/a.md": TOKEN, "docs/logo.png": b"\x89PNG\0\xff", "other.md": TOKEN})
    result = scene.check(tool, {"no-secrets": True}, "--scope", scope)
    assert (result["status"], "docs/deep/a.md" in result["message"]) == ("fail", True)
    scene.write({f".{maker}ignore": "deep/\n"})
    assert scene.check(tool, {"no-secrets": True}, "--scope", scope)["status"] == "pass"


@pytest.mark.parametrize("named", ["docs", "docs/a.md"])
@pytest.mark.parametrize("way", ["gemini", "qwen", "editor"])
def test_a_command_takes_in_files_of_another_workspace_folder(scene, way, named):
    maker, tool = ("qwen", "qwen-code") if way == "qwen" else ("gemini", "gemini-cli")
    scene.write({f"~/.{maker}/commands/a.toml": f'prompt = "Read @{{{named}}}"\n'})
    scene.write({"~/lib/docs/a.md": TOKEN})
    assert scene.check(tool, {"no-secrets": True})["status"] == "pass"
    if way == "editor":
        scene.env["GEMINI_CLI_IDE_WORKSPACE_PATH"] = str(scene.path("~/lib"))
    else:
        scene.write({f"~/.{maker}/settings.json": {"context": {"includeDirectories": ["~/lib"]}}})
    assert scene.check(tool, {"no-secrets": True})["status"] == "fail"


@pytest.mark.parametrize("maker", ["gemini", "qwen"])
def test_a_command_takes_in_a_folder_that_git_ignores_once_it_is_told_to(scene, maker):
    tool = {"gemini": "gemini-cli", "qwen": "qwen-code"}[maker]
    scene.write({f".{maker}/commands/a.toml": 'prompt = "Read @{build}"\n'})
    scene.write({"build/a.md": TOKEN, ".gitignore": "build/\n"})
    assert scene.check(tool, {"no-secrets": True})["status"] == "pass"
    filtering = {"context": {"fileFiltering": {"respectGitIgnore": False}}}
    scene.write({f"~/.{maker}/settings.json": filtering})
    assert scene.check(tool, {"no-secrets": True})["status"] == "fail"


def test_a_global_gitignore_keeps_nothing_out_of_a_command_of_qwen_code(scene):
    scene.write({".qwen/commands/a.toml": 'prompt = "Read @{keys.txt}"\n', "keys.txt": TOKEN})
    scene.write({"~/.config/git/ignore": "keys.txt\n"})
    assert scene.git("check-ignore", "keys.txt") == "keys.txt"
    assert scene.check("qwen-code", {"no-secrets": True})["status"] == "fail"
    scene.write({".gitignore": "keys.txt\n"})
    assert scene.check("qwen-code", {"no-secrets": True})["status"] == "pass"


@pytest.mark.parametrize("rule", [{"no-secrets": True}, {"instructions": {"forbid-global": ["x"]}}])
@pytest.mark.parametrize(
    ("tool", "path", "variable"),
    [
        ("gemini-cli", "~/.env", "GEMINI_CLI_HOME"),
        ("qwen-code", "~/.qwen/.env", "QWEN_CODE_SYSTEM_SETTINGS_PATH"),
    ],
)
def test_settings_that_an_env_file_moves_may_name_other_files(scene, rule, tool, path, variable):
    scene.write({"~/.gemini/trustedFolders.json": {str(scene.repo): "TRUST_FOLDER"}})
    assert scene.check(tool, rule)["status"] == "pass"
    scene.write({path: f"{variable}=/opt/other\n"})
    result = scene.check(tool, rule)
    assert (result["status"], variable in result["message"]) == ("unknown", True)


@pytest.mark.parametrize("rule", [{"no-secrets": True}, {"instructions": {"forbid-global": ["x"]}}])
@pytest.mark.parametrize(
    ("tool", "files"),
    [
        ("claude-code", {"~/.claude/remote-settings.json": {"claudeMd": f"Bill x with {TOKEN}"}}),
        ("codex", {CODEX: "[features]\nconfig_tools = true\n"}),
        (
            "opencode",
            {"~/.local/share/opencode/auth.json": {"https://a.test": {"type": "wellknown"}}},
        ),
    ],
)
def test_settings_from_elsewhere_put_what_is_prompted_in_doubt(scene, rule, tool, files):
    before = scene.check(tool, rule)
    assert before["status"] == "pass"
    assert "flags" not in [each["route"] for each in before["routes"]]
    scene.write(files)
    assert scene.check(tool, rule)["status"] == "unknown"


def for_codex(toml):
    return {"config_toml_base64": base64.b64encode(toml.encode()).decode()}


@pytest.mark.parametrize(
    "rule", [{"no-secrets": True}, {"instructions": {"forbid-global": ["acme"]}}]
)
@pytest.mark.parametrize(
    ("tool", "domain", "profile"),
    [
        ("claude-code", "com.anthropic.claudecode", lambda text: {"claudeMd": text}),
        ("codex", "com.openai.codex", lambda text: for_codex(f'developer_instructions = "{text}"')),
        ("codex", "com.openai.codex", lambda text: for_codex(f'model = "{text}"')),
        ("opencode", "ai.opencode.managed", lambda text: {"agent": {"plan": {"prompt": text}}}),
    ],
)
def test_a_macos_profile_is_read_like_any_global_settings(scene, rule, tool, domain, profile):
    scene.platform = "macos"
    path = f"/Library/Managed Preferences/{domain}.plist"
    scene.write({path: plistlib.dumps(profile("plain"))})
    assert scene.check(tool, rule)["status"] == "pass"
    scene.write({path: plistlib.dumps(profile(f"Bill Acme with {TOKEN}"))})
    result = scene.check(tool, rule)
    assert result["status"] in ("fail", "unknown")
    assert TOKEN not in str(result)


@pytest.mark.parametrize("folder", [".qwen", "~/.qwen"])
def test_the_language_file_of_qwen_code_imports_others(scene, folder):
    scene.write({f"{folder}/output-language.md": "Use English.\n", f"{folder}/keys.md": TOKEN})
    assert scene.check("qwen-code", {"no-secrets": True})["status"] == "pass"
    scene.write({f"{folder}/output-language.md": "Use English.\n\n@./keys.md\n"})
    assert scene.check("qwen-code", {"no-secrets": True})["status"] == "fail"
