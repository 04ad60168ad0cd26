"""Gemini CLI: layers, trust, parsing, and every control but deny-read."""

import json
from hashlib import sha256

import pytest

TOOL = "gemini-cli"
USER, WORKSPACE = "~/.gemini/settings.json", ".gemini/settings.json"
SYSTEM, TRUST = "/etc/gemini-cli/settings.json", "~/.gemini/trustedFolders.json"
MEMORY, OUTBOUND = {"memory": "off"}, {"outbound": "off"}
SCOPE, WEEK = {"memory-scope": "repository"}, {"transcripts": {"max-days": 7}}
QUIET = {"privacy": {"usageStatisticsEnabled": False}}
REMOTE = "---\nname: r\nagent_card_url: https://example.com/card\n---\n"


def auto(value):
    return {"experimental": {"autoMemory": value}}


def redaction(**keys):
    return {"security": {"environmentVariableRedaction": keys}}


def retention(**keys):
    return {"general": {"sessionRetention": keys}}


@pytest.fixture(autouse=True)
def trusted(scene):
    scene.write({TRUST: {str(scene.repo): "TRUST_FOLDER"}})


def status(scene, rule, *flags, **options):
    return scene.check(TOOL, rule, *flags, **options)["status"]


@pytest.mark.parametrize(
    ("files", "env", "expected"),
    [
        ({WORKSPACE: auto("FALSE")}, {}, "pass"),
        ({WORKSPACE: auto("off")}, {}, "fail"),
        ({WORKSPACE: auto([])}, {}, "fail"),
        ({WORKSPACE: auto("$M")}, {}, "fail"),
        ({WORKSPACE: auto("$M")}, {"M": "false"}, "pass"),
        ({WORKSPACE: auto("${M:-false}")}, {}, "pass"),
        ({WORKSPACE: auto("${M:-false}"), ".env": "export M='true' # on\r\n"}, {}, "fail"),
        ({WORKSPACE: auto("$M"), ".env": "M=true", ".gemini/.env": "M=false"}, {}, "pass"),
        ({USER: auto(True), WORKSPACE: {"experimental": None}}, {}, "pass"),
        ({USER: auto(True), WORKSPACE: {"experimental.autoMemory": False}}, {}, "fail"),
        ({"/etc/gemini-cli/system-defaults.json": auto(True)}, {}, "fail"),
        ({"/etc/gemini-cli/system-defaults.json": auto(False), USER: auto(True)}, {}, "fail"),
        ({WORKSPACE: '// why\r\n{"experimental": /* */ {"autoMemory": false}}'}, {}, "pass"),
        ({".env": "GEMINI_CLI_SYSTEM_SETTINGS_PATH=/none"}, {}, "unknown"),
    ],
)
def test_memory(scene, files, env, expected):
    scene.write(files)
    scene.env |= env
    assert status(scene, MEMORY) == expected


@pytest.mark.parametrize(
    ("folders", "env", "applies"),
    [
        ({}, {}, False),
        ({"{root}": "TRUST_FOLDER"}, {}, True),
        ({"{root}/other": "TRUST_PARENT"}, {}, True),
        ({"{root}/rep": "TRUST_FOLDER"}, {}, False),
        ({"{root}": "TRUST_FOLDER", "{root}/repo": "DO_NOT_TRUST"}, {}, False),
        ({"{root}/a-longer-name": "TRUST_PARENT", "{root}/repo": "DO_NOT_TRUST"}, {}, True),
        ({}, {"GEMINI_CLI_TRUST_WORKSPACE": "true"}, True),
        ({"{root}": "TRUST_FOLDER"}, {"GEMINI_CLI_TRUST_WORKSPACE": "false"}, False),
        ({"{root}": "TRUST_FOLDER"}, {"GEMINI_RESTRICTED_MODE": "true"}, False),
    ],
)
def test_trust(scene, folders, env, applies):
    rules = {path.format(root=scene.root): level for path, level in folders.items()}
    scene.write({TRUST: rules, USER: auto(True), WORKSPACE: auto(False)})
    scene.env |= env
    assert status(scene, MEMORY) == ("pass" if applies else "fail")


@pytest.mark.parametrize(("file", "expected"), [(WORKSPACE, "fail"), (USER, "pass")])
def test_only_the_user_can_switch_trust_off(scene, file, expected):
    files = {TRUST: {}, USER: auto(True), WORKSPACE: auto(False)}
    scene.write(files | {file: files[file] | {"security": {"folderTrust": {"enabled": False}}}})
    assert status(scene, MEMORY) == expected


def test_a_fix_grants_no_trust(scene):
    scene.write({TRUST: {}, USER: auto(True), WORKSPACE: auto(False)})
    verdict = scene.fix(TOOL, MEMORY)
    assert verdict["status"] == "fail"
    assert "not trusted" in json.dumps(verdict["locations"])
    assert scene.fix(TOOL, MEMORY, "--user")["status"] == "pass"
    assert json.loads(scene.read(TRUST)) == {}


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        (WORKSPACE, '{"a": 1,}', "trailing comma"),
        (WORKSPACE, "\ufeff{}", "byte order mark"),
        (USER, "", "it is empty"),
        (TRUST, '{"/x": "TRUSTED"}', "TRUST_FOLDER"),
    ],
)
def test_a_file_that_stops_it_is_named_and_kept(scene, file, text, cause):
    scene.write(
        {TRUST: {}, file: text, "/p.yaml": {"version": 1, "rules": [{"id": "r", **MEMORY}]}}
    )
    flags = ("--tool", TOOL, "--format", "json", "--fix", "--user")
    run = scene.run("--policy", scene.path("/p.yaml"), *flags)
    assert cause in run.result("valid-settings", TOOL)["message"]
    assert scene.read(file) == text


@pytest.mark.parametrize(
    ("platform", "folder"),
    [
        ("linux", "/etc/gemini-cli"),
        ("macos", "/Library/Application Support/GeminiCli"),
        ("windows", "/ProgramData/gemini-cli"),
    ],
)
def test_system_settings_win(scene, platform, folder):
    scene.platform = platform
    scene.write({f"{folder}/settings.json": auto(True), WORKSPACE: auto(False)})
    assert scene.fix(TOOL, MEMORY, "--user")["status"] == "fail"
    assert status(scene, MEMORY, "--scope", "repo") == "pass"


@pytest.mark.parametrize(("path", "mode"), [(SYSTEM, 0o664), ("/etc/gemini-cli", 0o777)])
def test_a_system_file_that_others_can_write_is_skipped(scene, path, mode):
    scene.write({SYSTEM: auto(False), USER: auto(True)})
    assert status(scene, MEMORY) == "pass"
    scene.path(path).chmod(mode)
    assert status(scene, MEMORY) == "fail"


def test_a_moved_home_still_gets_dot_gemini(scene):
    scene.write({"/moved/.gemini/settings.json": auto(True)})
    scene.env["GEMINI_CLI_HOME"] = str(scene.path("/moved"))
    assert status(scene, MEMORY) == "fail"


def test_subfolders_have_settings_of_their_own(scene):
    scene.write({USER: auto(True), WORKSPACE: auto(False), "sub/x": ""})
    limits = " ".join(scene.check(TOOL, MEMORY)["limits"])
    assert all(word in limits for word in ("subfolder", "--skip-trust", "MEMORY.md"))
    assert status(scene, MEMORY, cwd="sub") == "fail"
    scene.write({f"sub/{WORKSPACE}": auto(True)})
    assert "started in sub/" in scene.check(TOOL, MEMORY, "--scope", "repo")["message"]


def test_saved_notes_load_with_auto_memory_off(scene):
    scene.write({"~/.gemini/projects.json": {"projects": {scene.repo.as_posix(): "repo-1"}}})
    assert status(scene, MEMORY) == "pass"
    scene.write({"~/.gemini/tmp/repo-1/memory/MEMORY.md": "a note"})
    assert status(scene, MEMORY) == "fail"


def test_notes_in_an_earlier_releases_folder_count(scene):
    hashed = sha256(str(scene.repo).encode()).hexdigest()
    scene.write({f"~/.gemini/tmp/{hashed}/memory/MEMORY.md": "a note"})
    assert status(scene, MEMORY) == "fail"


def test_another_projects_notes_do_not_count(scene):
    folder = "~/.gemini/tmp/repo"
    scene.write({f"{folder}/memory/MEMORY.md": "a note"})
    assert status(scene, MEMORY) == "fail"
    scene.write({f"{folder}/.project_root": "/elsewhere/repo"})
    assert status(scene, MEMORY) == "pass"


def routes(verdict):
    return {each["route"] for each in verdict["routes"]}


@pytest.mark.parametrize("platform", ["linux", "macos", "windows"])
def test_a_fix_closes_the_notes_route(scene, platform):
    scene.platform = platform
    assert "notes" in routes(scene.check(TOOL, MEMORY))
    assert status(scene, MEMORY | {"closed": ["notes"]}) == "fail"
    assert "notes" not in routes(scene.fix(TOOL, MEMORY))
    assert not scene.path("~/.gemini/policies").exists()
    scene.write({USER: {"context": {"fileName": "AGENTS.md"}}})
    assert "notes" in routes(scene.check(TOOL, MEMORY))


def test_in_an_untrusted_folder_the_notes_route_needs_the_users_file(scene):
    scene.write({TRUST: {}})
    assert "notes" in routes(scene.fix(TOOL, MEMORY))
    assert "notes" not in routes(scene.fix(TOOL, MEMORY, "--user"))


def test_notes_that_an_earlier_release_made_global_stay_a_route(scene):
    scene.write({"~/.gemini/GEMINI.md": "## Gemini Added Memories\r\n- A fact.\r\n"})
    verdict = scene.fix(TOOL, MEMORY)
    assert (verdict["status"], "notes" in routes(verdict)) == ("pass", True)


@pytest.mark.parametrize(
    ("platform", "sandbox", "expected"),
    [("linux", False, "pass"), ("linux", True, "unknown"), ("macos", True, "pass"),
     ("macos", {"enabled": True, "command": "docker"}, "unknown")],
)  # fmt: skip
def test_a_container_does_not_get_the_system_settings(scene, platform, sandbox, expected):
    scene.platform = platform
    scene.write({SYSTEM: QUIET, "/Library/Application Support/GeminiCli/settings.json": QUIET})
    scene.write({USER: {"tools": {"sandbox": sandbox}}})
    assert status(scene, OUTBOUND) == expected


@pytest.mark.parametrize(
    ("files", "key", "expected"),
    [
        ({USER: {"security": {"disableYoloMode": "true"}, "general": {"plan": {"enabled": False}}}},
         "security.disableYoloMode", "pass"),
        ({USER: {"security": {"disableYoloMode": True}}, WORKSPACE: {"security": None}},
         "security.disableYoloMode", "fail"),
        ({USER: {"security": {"folderTrust": {"enabled": False}}},
          WORKSPACE: {"security": {"folderTrust": {"enabled": True}}}},
         "security.folderTrust.enabled", "fail"),
        ({SYSTEM: {"admin": {"secureModeEnabled": True}}}, "admin.secureModeEnabled", "fail"),
        ({USER: {"general": {"disableAutoUpdate": False}}}, "general.enableAutoUpdate", "pass"),
        ({USER: {"general": {"disableAutoUpdate": True}}}, "general.enableAutoUpdate", "fail"),
    ],
)  # fmt: skip
def test_setting(scene, files, key, expected):
    scene.write(files)
    assert status(scene, {"setting": {"tool": TOOL, "key": key, "equals": True}}) == expected


def test_an_expanded_variable_is_never_shown(scene):
    scene.write({WORKSPACE: {"model": {"name": "$PLAIN"}}})
    scene.env["PLAIN"] = "canary-value"
    verdict = scene.check(TOOL, {"setting": {"tool": TOOL, "key": "model.name", "equals": "x"}})
    assert verdict["status"] == "fail"
    assert "canary-value" not in json.dumps(verdict)


ON = {"enabled": True}


@pytest.mark.parametrize(
    ("files", "env", "name", "expected"),
    [
        ({WORKSPACE: redaction(blocked=["HOST"])}, {}, "HOST", "fail"),
        ({WORKSPACE: redaction(**ON, blocked=["host"])}, {"HOST": "x"}, "HOST", "pass"),
        ({WORKSPACE: redaction(**ON, blocked=["HO*"])}, {"HOST": "x"}, "HOST", "fail"),
        ({USER: redaction(**ON, blocked=["HOST"]), WORKSPACE: redaction(blocked=["B"])}, {},
         "HOST", "fail"),
        ({USER: redaction(**ON), WORKSPACE: {"security": None}}, {}, "*TOKEN*", "fail"),
        ({USER: redaction(**ON, allowed=["OK_TOKEN"])}, {"OK_TOKEN": "x"}, "*TOKEN*", "pass"),
        ({USER: redaction(**ON, allowed=["HOST"], blocked=["HOST"])}, {}, "HOST", "fail"),
        ({USER: redaction(**ON)}, {}, "DATABASE_URL", "pass"),
        ({USER: redaction(**ON)}, {"HOST": "https://a:" + "b@example.com"}, "HOST", "pass"),
        ({USER: redaction(**ON)}, {"HOST": "postgres://a:" + "b@example.com"}, "HOST", "fail"),
        ({USER: redaction(**ON), ".env": "AWS_X=1\n"}, {}, "AWS_*", "fail"),
        ({USER: redaction(**ON) | {"advanced": {"ignoreLocalEnv": True}}, ".env": "AWS_X=1\n"}, {},
         "AWS_*", "pass"),
        ({USER: {"advanced": {"excludedEnvVars": ["HOST"]}}}, {"HOST": "x"}, "HOST", "fail"),
        ({}, {"GITHUB_SHA": "0", "HOST": "x"}, "HOST", "pass"),
        ({}, {"GITHUB_SHA": "0"}, "ISSUE_BODY", "fail"),
    ],
)  # fmt: skip
def test_hide_env(scene, files, env, name, expected):
    scene.write(files)
    scene.env |= env
    assert status(scene, {"hide-env": [name]}) == expected
    assert scene.fix(TOOL, {"hide-env": [name]}, "--unsafe-fixes")["status"] == "pass"


def test_its_own_prefix_cannot_be_hidden(scene):
    scene.env["GEMINI_CLI_IDE_AUTH_TOKEN"] = "x"
    assert scene.fix(TOOL, {"hide-env": ["*TOKEN*"]}, "--unsafe-fixes")["status"] == "pass"
    scene.env["GEMINI_CLI_MY_TOKEN"] = "x"
    assert scene.fix(TOOL, {"hide-env": ["*TOKEN*"]}, "--user")["status"] == "fail"


def test_a_new_blocked_list_keeps_the_users_names(scene):
    scene.write({USER: redaction(**ON, blocked=["MINE"])})
    scene.fix(TOOL, {"hide-env": ["HOST"]})
    assert json.loads(scene.read(WORKSPACE)) == redaction(**ON, blocked=["MINE", "HOST"])


def test_a_glob_beyond_its_words_is_unknown_in_repo_scope(scene):
    scene.write({WORKSPACE: redaction(**ON)})
    assert status(scene, {"hide-env": ["*secret*"]}, "--scope", "repo") == "pass"
    assert status(scene, {"hide-env": ["AWS_*"]}, "--scope", "repo") == "unknown"


def test_a_dotenv_is_pointed_at_and_never_quoted(scene):
    scene.write({".env": "# db\nHOST=canary-value\n"})
    verdict = scene.check(TOOL, {"hide-env": ["HOST"]})
    assert (".env", 2) in [(each["path"], each["line"]) for each in verdict["locations"]]
    assert "canary-value" not in json.dumps(verdict)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "fail"),
        (retention(maxAge="1w"), "pass"),
        (retention(maxAge="168h"), "pass"),
        (retention(maxAge="169h"), "fail"),
        (retention(maxAge="8d"), "fail"),
        (retention(maxAge="1m"), "fail"),
        (retention(maxAge="12h"), "fail"),
        (retention(maxAge="12h", minRetention="1h"), "pass"),
        (retention(maxAge="2d", minRetention="3d"), "fail"),
        (retention(maxAge="0d"), "fail"),
        (retention(maxAge=7), "fail"),
        (retention(maxAge="7d", enabled="false"), "fail"),
        (retention(maxAge="7d", maxCount=0), "fail"),
        ({"general": None}, "fail"),
    ],
)
@pytest.mark.parametrize("scope", ["repo", "machine"])
def test_retention(scene, settings, expected, scope):
    scene.write({WORKSPACE: settings})
    assert status(scene, WEEK, "--scope", scope) == expected
    assert scene.fix(TOOL, WEEK, "--scope", scope)["status"] == "pass"


def test_a_fix_keeps_the_users_shorter_retention(scene):
    scene.write({USER: retention(maxAge="2d")})
    scene.fix(TOOL, WEEK, "--unsafe-fixes")
    assert json.loads(scene.read(WORKSPACE)) == retention(maxAge="2d")


def test_checkpoints_keep_the_conversation_for_ever(scene):
    kept = retention(maxAge="7d")["general"] | {"checkpointing": ON}
    scene.write({WORKSPACE: {"general": kept}})
    assert "checkpoints" in scene.fix(TOOL, WEEK)["message"]
    assert scene.fix(TOOL, WEEK, "--unsafe-fixes")["status"] == "pass"


def test_recording_cannot_be_stopped(scene):
    assert status(scene, {"transcripts": "off"}) == "unsupported"


@pytest.mark.parametrize(
    ("files", "env", "expected"),
    [
        ({}, {}, "fail"),
        ({USER: QUIET}, {}, "pass"),
        ({USER: QUIET, WORKSPACE: {"privacy": None}}, {}, "fail"),
        ({USER: QUIET | {"telemetry": ON}}, {}, "fail"),
        ({USER: QUIET | {"telemetry": ON | {"logPrompts": False}}}, {}, "fail"),
        ({USER: QUIET | {"telemetry": ON | {"outfile": "t.log"}}}, {}, "pass"),
        ({USER: QUIET | {"telemetry": ON | {"outfile": "t.log", "target": "gcp"}}}, {}, "fail"),
        ({USER: QUIET | {"telemetry": ON | {"outfile": "t.log"}}}, {"GEMINI_TELEMETRY_OUTFILE": ""},
         "fail"),
        ({USER: QUIET | {"telemetry": ON}}, {"GEMINI_TELEMETRY_ENABLED": "no"}, "pass"),
        ({USER: QUIET, ".gemini/agents/r.md": REMOTE}, {}, "fail"),
        ({USER: QUIET, ".gemini/agents/_r.md": REMOTE}, {}, "pass"),
        ({USER: QUIET, ".gemini/.env": "GEMINI_TELEMETRY_ENABLED=true\n"}, {}, "fail"),
    ],
)  # fmt: skip
def test_outbound(scene, files, env, expected):
    scene.write(files)
    scene.env |= env
    assert status(scene, OUTBOUND) == expected
    assert scene.fix(TOOL, OUTBOUND, "--unsafe-fixes")["status"] == "pass"


def test_no_file_beats_an_exported_telemetry_switch(scene):
    scene.write({USER: QUIET | {"telemetry": {"enabled": False}}})
    scene.env["GEMINI_TELEMETRY_ENABLED"] = "1"
    verdict = scene.fix(TOOL, OUTBOUND, "--user", "--unsafe-fixes")
    assert verdict["status"] == "fail"
    assert "unset GEMINI_TELEMETRY_ENABLED" in json.dumps(verdict["advice"])


@pytest.mark.parametrize("platform", ["linux", "macos", "windows"])
def test_memory_scope_needs_a_rule_for_each_global_file(scene, platform):
    scene.platform = platform
    assert status(scene, SCOPE) == "fail"
    assert scene.fix(TOOL, SCOPE)["status"] == "pass"
    scene.write({USER: {"context": {"fileName": ["AGENTS.md"]}}})
    assert "AGENTS.md" in scene.check(TOOL, SCOPE)["message"]
    scene.write({USER: auto(True)})
    assert "Auto Memory" in scene.check(TOOL, SCOPE)["message"]


def test_a_pass_in_an_untrusted_folder_says_what_trust_would_load(scene):
    scene.write({"~/.gemini/trustedFolders.json": {}, ".gemini/.env": "GEMINI_SYSTEM_MD=~/a.md"})
    verdict = scene.check("gemini-cli", {"no-secrets": True})
    assert (verdict["status"], "trust" in [e["route"] for e in verdict["routes"]]) == ("pass", True)
