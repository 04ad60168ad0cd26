"""Claude Code's layers, through `memory: off`."""

import plistlib

import pytest

TOOL, RULE = "claude-code", {"memory": "off"}
USER, SHARED = "~/.claude/settings.json", ".claude/settings.json"
LOCAL, STATE = ".claude/settings.local.json", "~/.claude.json"
MANAGED = "/etc/claude-code/managed-settings.json"
DROP_IN = "/etc/claude-code/managed-settings.d/"
DISABLE = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"
OFF, ON = {"autoMemoryEnabled": False}, {"autoMemoryEnabled": True}
MANAGED_ON = {
    "linux": MANAGED,
    "macos": "/Library/Application Support/ClaudeCode/managed-settings.json",
    "windows": "/Program Files/ClaudeCode/managed-settings.json",
}


def disable(value):
    return {"env": {DISABLE: value}}


def status(scene, *flags, cwd=""):
    return scene.check(TOOL, RULE, *flags, cwd=cwd)["status"]


def in_a_subfolder(verdict):
    return any("a start in a subfolder" in each for each in verdict["limits"])


# The files; then the status in machine scope and in repo scope.
LAYERS = {
    "on by default": ({}, "fail", "fail"),
    "shared file": ({SHARED: OFF}, "pass", "pass"),
    "user file": ({USER: OFF}, "pass", "fail"),
    "local beats shared": ({SHARED: OFF, LOCAL: ON}, "fail", "pass"),
    "shared beats user": ({USER: OFF, SHARED: ON}, "fail", "fail"),
    "managed beats local": ({MANAGED: OFF, LOCAL: ON}, "pass", "fail"),
    "user variable beats managed key": ({MANAGED: OFF, USER: disable("0")}, "fail", "fail"),
    "state variable beats the key": ({SHARED: OFF, STATE: disable("0")}, "fail", "pass"),
    "user variable beats state": ({USER: disable("1"), STATE: disable("0")}, "pass", "fail"),
    "managed variable": ({MANAGED: disable("1"), LOCAL: ON | disable("0")}, "pass", "fail"),
    "a blank unsets": ({USER: disable("1"), SHARED: disable("")}, "fail", "fail"),
    "padded word": ({SHARED: ON | disable(" Yes ")}, "pass", "pass"),
    "number as text": ({SHARED: disable(1)}, "pass", "pass"),
    "false as text": ({SHARED: OFF | disable(False)}, "fail", "fail"),
    "2 is neither": ({SHARED: disable("2")}, "fail", "fail"),
    "no CLAUDE.md is not off": (
        {SHARED: {"env": {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"}}},
        "fail",
        "fail",
    ),
    "key in the state file": ({STATE: OFF}, "fail", "fail"),
    "jsonc": ({".claude/settings.jsonc": OFF}, "fail", "fail"),
    "local file at home": ({"~/.claude/settings.local.json": OFF}, "fail", "fail"),
    "last duplicate wins": (
        {SHARED: '{"autoMemoryEnabled": false, "autoMemoryEnabled": true}'},
        "fail",
        "fail",
    ),
    "unknown key": ({SHARED: OFF | {"nonsense": 1, "$schema": "x"}}, "pass", "pass"),
    "BOM and CRLF": ({SHARED: '\ufeff{\r\n\t"autoMemoryEnabled": false\r\n}'}, "pass", "pass"),
    "empty file": ({USER: OFF, SHARED: ""}, "pass", "fail"),
    "managed drops a bad field only": ({MANAGED: OFF | {"cleanupPeriodDays": 0}}, "pass", "fail"),
    "managed string is dropped": ({MANAGED: {"autoMemoryEnabled": "false"}}, "fail", "fail"),
    "drop-in beats base": ({MANAGED: OFF, DROP_IN + "a.json": ON}, "fail", "fail"),
    "9 sorts after 10": ({DROP_IN + "10-a.json": OFF, DROP_IN + "9-a.json": ON}, "fail", "fail"),
    "a sorts after B": ({DROP_IN + "a.json": OFF, DROP_IN + "B.json": ON}, "pass", "fail"),
    "skipped drop-ins": (
        {DROP_IN + name: OFF for name in (".a.json", "a.txt", "sub/a.json")},
        "fail",
        "fail",
    ),
    "broken managed file": ({SHARED: OFF, MANAGED: "{,}"}, "unknown", "pass"),
    "server settings may replace": (
        {MANAGED: OFF, "~/.claude/remote-settings.json": {"model": "x"}},
        "unknown",
        "fail",
    ),
    "user env moves the user file": (
        {USER: OFF | {"env": {"CLAUDE_CONFIG_DIR": "/elsewhere"}}},
        "fail",
        "fail",
    ),
    "managed env moves the user file": (
        {USER: OFF, MANAGED: {"env": {"CLAUDE_CONFIG_DIR": "/elsewhere"}}},
        "fail",
        "fail",
    ),
    "shared env does not move it": (
        {USER: OFF, SHARED: {"env": {"CLAUDE_CONFIG_DIR": "/elsewhere"}}},
        "pass",
        "fail",
    ),
}


@pytest.mark.parametrize(("files", "machine", "repo"), LAYERS.values(), ids=LAYERS)
def test_layers(scene, files, machine, repo):
    scene.write(files)
    assert (status(scene), status(scene, "--scope", "repo")) == (machine, repo)


@pytest.mark.parametrize(
    "rest",
    [
        ",",
        " // why\n",
        ', "cleanupPeriodDays": 0',
        ', "cleanupPeriodDays": "30"',
        ', "model": null',
        ', "permissions": {"defaultMode": "yolo"}',
        ', "permissions": {"disableBypassPermissionsMode": true}',
        ', "hooks": {"PreToolUse": {}}',
        ', "enabledPlugins": []',
        ', "sandbox": {"credentials": [{"path": "x"}]}',
    ],
)
@pytest.mark.parametrize("name", [USER, SHARED, LOCAL])
def test_one_fault_voids_the_file_and_no_fix_touches_it(scene, name, rest):
    text = f'{{"autoMemoryEnabled": false{rest}}}'
    scene.write({name: text})
    verdict = scene.check(TOOL, RULE)
    assert verdict["status"] == "fail"
    assert any(place["path"] == name for place in verdict["locations"])
    scene.fix(TOOL, RULE, "--user")
    assert scene.read(name) == text


def test_a_false_variable_in_the_shell_is_named_and_outvoted(scene):
    scene.write({SHARED: OFF})
    scene.env[DISABLE] = "0"
    assert DISABLE in scene.check(TOOL, RULE)["message"]
    assert status(scene, "--scope", "repo") == "pass"
    assert scene.fix(TOOL, RULE)["status"] == "pass"
    assert DISABLE in scene.read(LOCAL)


def test_config_dir_replaces_the_user_file(scene):
    scene.write({USER: OFF})
    scene.env["CLAUDE_CONFIG_DIR"] = str(scene.path("~/work"))
    assert status(scene) == "fail"
    scene.write({"~/work/settings.json": OFF})
    assert status(scene) == "pass"
    scene.write({"~/work/.claude.json": disable("0")})
    assert status(scene) == "fail"


@pytest.mark.parametrize("platform", MANAGED_ON)
@pytest.mark.parametrize("written_for", MANAGED_ON)
def test_each_platform_reads_its_own_managed_folder(scene, platform, written_for):
    scene.platform = platform
    scene.write(
        {MANAGED_ON[written_for]: OFF, "/ProgramData/ClaudeCode/managed-settings.json": OFF}
    )
    assert status(scene) == ("pass" if platform == written_for else "fail")


def test_a_macos_profile_that_disagrees_withholds_the_pass(scene):
    scene.platform = "macos"
    profile = "/Library/Managed Preferences/com.anthropic.claudecode.plist"
    scene.write({SHARED: OFF, profile: plistlib.dumps(ON, fmt=plistlib.FMT_BINARY)})
    assert status(scene) == "unknown"
    scene.write({profile: plistlib.dumps(OFF)})
    assert status(scene) == "pass"


def test_stated_limits(scene):
    scene.platform = "windows"
    scene.write({SHARED: OFF})
    limits = " ".join(scene.check(TOOL, RULE)["limits"])
    for route in ("a start in a subfolder", "already saved", "--setting-sources", "registry"):
        assert route in limits


@pytest.mark.parametrize("platform", MANAGED_ON)
def test_a_start_in_a_subfolder(scene, platform):
    scene.platform = platform
    scene.write({SHARED: OFF, "sub/file": ""})
    assert status(scene, cwd="sub") == "fail"
    scene.write({LOCAL: OFF})
    assert status(scene, cwd="sub") == ("fail" if platform == "windows" else "pass")
    assert scene.fix(TOOL, RULE, cwd="sub")["status"] == "pass"


def test_the_root_local_file_beats_the_subfolders(scene):
    scene.write({LOCAL: ON, f"sub/{LOCAL}": OFF})
    assert status(scene, cwd="sub") == "fail"


def test_the_fix_closes_the_subfolder_limit_on_this_machine_only(scene):
    assert in_a_subfolder(scene.fix(TOOL, RULE, "--scope", "repo"))
    assert not scene.path(LOCAL).exists()
    assert not in_a_subfolder(scene.fix(TOOL, RULE))
    assert not scene.path(USER).exists()


def test_a_committed_local_file_counts_in_repo_scope(scene):
    scene.write({SHARED: OFF, LOCAL: ON})
    scene.commit()
    assert status(scene, "--scope", "repo") == "fail"
    assert scene.fix(TOOL, RULE, "--scope", "repo")["status"] == "pass"


def test_a_worktree_reads_its_own_shared_file_and_the_main_local_one(scene):
    scene.commit()
    scene.git("worktree", "add", "-q", str(scene.path("/tree")))
    scene.write({SHARED: OFF})
    assert status(scene, cwd="/tree") == "fail"
    scene.write({f"/tree/{SHARED}": OFF})
    assert status(scene, cwd="/tree") == "pass"
    scene.write({LOCAL: ON})
    assert status(scene, cwd="/tree") == "fail"
    assert scene.fix(TOOL, RULE, cwd="/tree")["status"] == "pass"


@pytest.mark.parametrize("scope", ["machine", "repo"])
@pytest.mark.parametrize("nested", [ON, {"model": "opus"}], ids=["says on", "says nothing"])
def test_a_monorepo_subfolder_with_its_own_file(scene, scope, nested):
    scene.write({SHARED: OFF, f"apps/web/{SHARED}": nested})
    verdict = scene.check(TOOL, RULE, "--scope", scope)
    assert verdict["status"] == "fail"
    assert "started in apps/web/" in verdict["message"]
    assert scene.fix(TOOL, RULE, "--scope", scope)["status"] == "pass"
    assert '"autoMemoryEnabled": false' in scene.read(f"apps/web/{SHARED}")
