"""`deny-read` and `hide-env` on Claude Code."""

import json
import shutil

import pytest

TOOL = "claude-code"
USER, SHARED = "~/.claude/settings.json", ".claude/settings.json"
LOCAL, MANAGED = ".claude/settings.local.json", "/etc/claude-code/managed-settings.json"
DROP_IN = "/etc/claude-code/managed-settings.d/a.json"
REPO_SCOPE, EVERY_FIX = ("--scope", "repo"), ("--user", "--unsafe-fixes")
ENV = {"deny-read": [".env"]}
TOKEN = {"hide-env": ["DEPLOY_TOKEN"]}


def deny(*rules):
    return {"permissions": {"deny": list(rules)}}


def read(*patterns):
    return deny(*(f"Read({pattern})" for pattern in patterns))


def sandbox(**keys):
    return {"sandbox": {"enabled": True, **keys}}


def hiding(name="DEPLOY_TOKEN", mode="deny", **keys):
    return sandbox(credentials={"envVars": [{"name": name, "mode": mode}]}, **keys)


def passes(scene, rule, *flags, cwd=""):
    status = scene.check(TOOL, rule, *flags, cwd=cwd)["status"]
    assert status in ("pass", "fail")
    return status == "pass"


def limits(verdict):
    return " ".join(verdict["limits"])


@pytest.fixture(autouse=True)
def _a_terminal_with_the_sandbox_programs(scene):
    scene.env |= {"SHLVL": "1", "PATH": f"{scene.bin}", "DEPLOY_TOKEN": "made-up"}
    (scene.bin / "git").symlink_to(shutil.which("git"))
    for program in ("bwrap", "socat"):
        (scene.bin / program).touch(0o755)


FILES = ["/.env", "/sub/.env", "/.env.local", "/a.env", "~/.env"]
FOLDERS = ["/secrets/a", "/secrets/d/b", "/sub/secrets/a"]
# Rules in the shared file, the paths tried, and which of them the real Read tool refuses.
MATCHING = [
    (".env ./.env **/.env ./**/.env /**/.env .en? .en[v] .ENV", FILES, "BB..."),
    ("/.env", FILES, "B...."),
    ("//**/.env", FILES, "BB..B"),
    ("~/.env ~/**/.env", FILES, "....B"),
    (".env*", FILES, "BBB.."),
    ("./.env.*", FILES, "..B.."),
    ("*.env", FILES, "BB.B."),
    ("sub/.env */.env", FILES, ".B..."),
    ("** ./**", FILES, "BBBB."),
    (".env/ //.env ../.env $HOME/.env {.env,a.env} .en[!a] *", FILES, "....."),
    ("secrets secrets/ secrets/** ./secrets/** **/secrets/**", FOLDERS, "BBB"),
    ("secrets/* secrets/**/* /secrets /secrets/ /secrets/**", FOLDERS, "BB."),
    ("secrets/d/**", FOLDERS, ".B."),
]


@pytest.mark.parametrize("scope", ["machine", "repo"])
@pytest.mark.parametrize(
    ("pattern", "paths", "blocked"),
    [(each, *rest) for patterns, *rest in MATCHING for each in patterns.split()],
)
def test_matching(scene, scope, pattern, paths, blocked):
    rules = [{"id": f"r{index}", "deny-read": [path]} for index, path in enumerate(paths)]
    scene.write({SHARED: read(pattern), ".enforce.yaml": {"version": 1, "rules": rules}})
    run = scene.run("--tool", TOOL, "--scope", scope, "--format", "json")
    statuses = [run.result(rule["id"], TOOL)["status"] for rule in rules]
    assert "".join({"pass": "B", "fail": "."}[each] for each in statuses) == blocked


OUTSIDE = {"permissions": {"blockReadsOutsideWorkingDirectories": True}}
# The policy's pattern, the files, and whether it passes in machine scope.
FILE_TOOLS = {
    "control": (".env", {SHARED: read(".env")}, True),
    "whole tool": (".env", {SHARED: deny("Read")}, False),
    "other tools": (".env", {SHARED: deny("Edit(.env)", "Grep(.env)")}, False),
    "malformed": (".env", {SHARED: deny("Read(.env)*", "Read (.env)", "read(.env)")}, False),
    "bad neighbour": (".env", {SHARED: deny("Read(x", 5, "Read(.env)")}, True),
    "padded": (".env", {SHARED: read(" .env ")}, False),
    "top level only": (".env", {SHARED: read("/.env")}, False),
    "one folder is not all": ("*.pem", {SHARED: read("/*.pem", "/sub/**")}, False),
    "user slash": ("/.env", {USER: read("/.env")}, False),
    "user slash is the config dir": ("~/.claude/.env", {USER: read("/.env")}, True),
    "user glob stays inside": ("~/other/.env", {USER: read("**/.env")}, False),
    "no such nesting": (".env", {SHARED: {"permissions": {"read": {"deny": [".env"]}}}}, False),
    "no such keys": (".env", {SHARED: {"deny": ["Read(.env)"], "ignorePatterns": [".env"]}}, False),
    "ignore files": (".env", {".claudeignore": ".env\n", ".gitignore": ".env\n"}, False),
    "negated": (".env", {SHARED: read(".env", "!.env")}, False),
    "negated first": (".env", {SHARED: read("!.env", ".env")}, True),
    "denied again": (".env", {SHARED: read(".env", "!.env", ".env")}, True),
    "a join drops the repeat": (
        ".env",
        {MANAGED: read(".env", "!.env"), DROP_IN: read(".env")},
        False,
    ),
    "negated in another layer": (".env", {SHARED: read(".env"), LOCAL: read("!.env")}, True),
    "negated in a drop-in": (".env", {MANAGED: read(".env"), DROP_IN: read("!.env")}, False),
    "a slash rule is not negated": ("/.env", {SHARED: read("/.env", "!.env")}, True),
    "one hole": (".env.*", {SHARED: read(".env.*", "!.env.prod")}, False),
    "hole in a folder": ("/secrets/", {SHARED: read("secrets/*", "!secrets/a")}, False),
    "no hole after **": ("/secrets/", {SHARED: read("secrets/**", "!secrets/a")}, True),
    "allow loses": (
        ".env",
        {USER: read(".env"), LOCAL: {"permissions": {"allow": ["Read(.env)"]}}},
        True,
    ),
    "managed rules only": (
        ".env",
        {SHARED: read(".env"), MANAGED: {"allowManagedPermissionRulesOnly": True}},
        False,
    ),
    "that lock is managed only": (
        ".env",
        {USER: read(".env"), SHARED: {"allowManagedPermissionRulesOnly": True}},
        True,
    ),
    "the sandbox does not bind Read": (
        ".env",
        {SHARED: sandbox(filesystem={"denyRead": ["**/.env"]})},
        False,
    ),
    "outside reads blocked": ("~/.ssh/", {SHARED: OUTSIDE}, True),
    "but not inside": (".env", {SHARED: OUTSIDE}, False),
    "nor in an added folder": (
        "~/.ssh/",
        {SHARED: OUTSIDE, LOCAL: {"permissions": {"additionalDirectories": ["~"]}}},
        False,
    ),
}


@pytest.mark.parametrize(("pattern", "files", "holds"), FILE_TOOLS.values(), ids=FILE_TOOLS)
def test_file_tools(scene, pattern, files, holds):
    scene.write(files)
    rule = {"deny-read": [pattern]}
    assert passes(scene, rule) == holds
    if set(files) == {SHARED}:
        assert passes(scene, rule, *REPO_SCOPE) == holds
    if MANAGED not in files:
        assert scene.fix(TOOL, rule)["status"] == "pass"


def test_an_absolute_path_needs_two_slashes_and_serves_one_machine(scene):
    rule = {"deny-read": ["/.env"]}
    scene.write({SHARED: read(f"{scene.repo}/.env")})
    assert not passes(scene, rule)
    scene.write({SHARED: read(f"/{scene.repo}/.env")})
    assert passes(scene, rule)
    assert not passes(scene, rule, *REPO_SCOPE)


@pytest.mark.parametrize(
    ("patterns", "holds"),
    [
        ([".env*", "!.env.prod"], True),
        (["!.env.prod", ".env*"], False),
        ([".env*", "!~/**/.env.prod"], False),
        ([".env*", "!/.env.prod"], False),
    ],
)
def test_a_policys_negation_excuses_only_what_it_takes_back(scene, patterns, holds):
    scene.write({SHARED: read(".env*", "!.env.prod")})
    assert passes(scene, {"deny-read": patterns}, *REPO_SCOPE) == holds


def test_a_file_with_a_denied_folders_name_excuses_no_such_folder(scene):
    scene.write({SHARED: {}, "secrets": ""})
    assert not passes(scene, {"deny-read": ["secrets/"]})


@pytest.mark.parametrize(("rule", "is_guarded"), [(".env", False), ("**/.env", True)])
def test_a_sandbox_is_credited_only_with_what_it_guards(scene, rule, is_guarded):
    scene.write({SHARED: sandbox() | read(rule)})
    stated = limits(scene.check(TOOL, ENV))
    assert ("only its sandbox" in stated, "grep -r" in stated) == (is_guarded, not is_guarded)


def test_a_near_miss_is_named_and_left_alone(scene):
    stray = {"read": {"deny": [".env"]}}
    scene.write({SHARED: {"permissions": stray}})
    assert "no such key" in json.dumps(scene.check(TOOL, ENV)["locations"])
    scene.fix(TOOL, ENV, *REPO_SCOPE)
    assert json.loads(scene.read(SHARED))["permissions"] == stray | {"deny": ["Read(**/.env)"]}


def test_the_shell_and_a_subfolder_start_are_stated_limits(scene):
    scene.write({SHARED: read(".env")})
    stated = limits(scene.check(TOOL, ENV))
    assert "grep -r" in stated
    assert "subfolder" in stated
    assert "subfolder" not in limits(scene.fix(TOOL, ENV))


def test_from_a_subfolder_relative_rules_miss_the_root(scene):
    scene.write({USER: read("**/.env"), "sub/file": ""})
    assert passes(scene, ENV)
    assert not passes(scene, ENV, cwd="sub")
    assert scene.fix(TOOL, ENV, cwd="sub")["status"] == "pass"


def test_the_fix_keeps_exceptions_readable(scene):
    scene.fix(TOOL, {"deny-read": [".env", ".env.*", "!.env.example"]})
    assert passes(scene, {"deny-read": [".env.local"]})
    assert not passes(scene, {"deny-read": [".env.example"]})


def test_the_fix_never_cancels_someone_elses_rule(scene):
    scene.write({SHARED: read(".env.example")})
    assert scene.fix(TOOL, {"deny-read": [".env.*", "!.env.example"]})["status"] == "pass"
    assert passes(scene, {"deny-read": [".env.example"]})


@pytest.mark.parametrize("platform", ["linux", "macos", "windows"])
@pytest.mark.parametrize("cwd", ["", "sub", "/tree"])
def test_the_fix_reaches_a_pass_from_any_start(scene, platform, cwd):
    scene.write({"sub/file": "", f"apps/web/{SHARED}": {}})
    scene.commit()
    scene.git("worktree", "add", "-q", str(scene.path("/tree")))
    scene.platform = platform
    rule = {"deny-read": [".env", ".env.*", "!.env.example", "secrets/", "/a/*.pem", "~/.ssh/"]}
    assert not passes(scene, rule, cwd=cwd)
    assert scene.fix(TOOL, rule, cwd=cwd)["status"] == "pass"
    assert passes(scene, rule, *REPO_SCOPE, cwd=cwd)


@pytest.mark.parametrize("scope", ["machine", "repo"])
def test_a_monorepo_subfolder_needs_its_own_rules(scene, scope):
    scene.write({SHARED: read(".env"), f"apps/web/{SHARED}": {}})
    assert "started in apps/web/" in scene.check(TOOL, ENV, "--scope", scope)["message"]


def guarding(*patterns, **filesystem):
    return sandbox(filesystem={"denyRead": list(patterns), **filesystem})


def reopening(**keys):
    return {"sandbox": {"filesystem": {"allowRead": ["~/.netrc"], **keys}}}


NETRC = {"files": [{"path": "~/.netrc", "mode": "deny"}]}
NO_PRESET = sandbox(credentials={"preset": "none"})
# As above, with `reach: shell`. A rule that binds only the Read tool is always there.
SHELL = {
    "no sandbox": (".env", {SHARED: read("**/.env")}, False),
    "a recursive rule feeds it": (".env", {SHARED: sandbox() | read("**/.env")}, True),
    "a plain rule, top level": ("/.env", {SHARED: sandbox() | read(".env")}, True),
    "a plain rule, nested": (".env", {SHARED: sandbox() | read(".env")}, False),
    "a rule from / does not": ("/.env", {SHARED: sandbox()}, False),
    "denyRead": ("/.env", {SHARED: guarding("./.env")}, True),
    "denyRead in the user file": ("/.env", {USER: guarding("./.env")}, False),
    "not enabled": ("~/.netrc", {SHARED: {"sandbox": {"credentials": NETRC}}}, False),
    "switched off locally": (
        "~/.netrc",
        {USER: guarding("~/.netrc"), LOCAL: {"sandbox": {"enabled": False}}},
        False,
    ),
    "preset": ("~/.ssh/id_rsa", {SHARED: sandbox()}, True),
    "the preset leaves public keys": ("~/.ssh/", {SHARED: sandbox()}, False),
    "beyond the preset": ("~/.netrc", {SHARED: sandbox()}, False),
    "no preset, user": ("~/.ssh/id_rsa", {USER: NO_PRESET}, False),
    "no preset, shared": ("~/.ssh/id_rsa", {SHARED: NO_PRESET}, True),
    "allowRead reopens": ("~/.netrc", {USER: guarding("~/.netrc"), SHARED: reopening()}, False),
    "even a managed denial": (
        "~/.netrc",
        {MANAGED: guarding("~/.netrc"), USER: reopening()},
        False,
    ),
    "unless locked": (
        "~/.netrc",
        {MANAGED: guarding("~/.netrc", allowManagedReadPathsOnly=True), USER: reopening()},
        True,
    ),
    "or a credential": ("~/.netrc", {MANAGED: sandbox(credentials=NETRC), USER: reopening()}, True),
    "disabled, user": ("~/.netrc", {USER: guarding("~/.netrc", disabled=True)}, False),
    "disabled, shared": ("~/.netrc", {SHARED: guarding("~/.netrc", disabled=True)}, True),
    "excluded command": ("~/.ssh/", {SHARED: sandbox(excludedCommands=["docker *"])}, False),
}


@pytest.mark.parametrize(("pattern", "files", "holds"), SHELL.values(), ids=SHELL)
def test_shell_reach(scene, pattern, files, holds):
    scene.write({DROP_IN: read("//**/.env", "//**/.netrc", "//**/.ssh/**"), **files})
    rule = {"deny-read": {"paths": [pattern], "reach": "shell"}}
    assert passes(scene, {"deny-read": [pattern]})
    assert passes(scene, rule) == holds
    assert scene.fix(TOOL, rule, *EVERY_FIX)["status"] == "pass"


STRICT = hiding(allowUnsandboxedCommands=False)
EXCLUDED = {"sandbox": {"excludedCommands": ["env"]}}
SCRUB = {"env": {"CLAUDE_CODE_SUBPROCESS_ENV_SCRUB": "1"}}
EXPORT = "export DEPLOY_TOKEN=made-up\n"
VARIABLES = {
    "visible by default": ({}, False),
    "control": ({SHARED: hiding()}, True),
    "sandbox alone": ({SHARED: sandbox()}, False),
    "sandbox off": ({SHARED: hiding(enabled=False)}, False),
    "another case": ({SHARED: hiding("deploy_token")}, False),
    "a wildcard voids the file": ({SHARED: hiding("*_TOKEN")}, False),
    "mask, user": ({USER: hiding(mode="mask")}, True),
    "mask, shared": ({SHARED: hiding(mode="mask")}, False),
    "files unguarded": ({USER: hiding(filesystem={"disabled": True})}, True),
    "shared exclusion": ({USER: STRICT, SHARED: EXCLUDED}, False),
    "shared exclusion, managed": ({MANAGED: STRICT, SHARED: EXCLUDED}, True),
    "local exclusion, managed": ({MANAGED: STRICT, LOCAL: EXCLUDED}, True),
    "user exclusion, managed": ({MANAGED: STRICT, USER: EXCLUDED}, False),
    "exclusions locked": (
        {MANAGED: hiding(allowManagedExcludedCommandsOnly=True), USER: EXCLUDED},
        True,
    ),
    "blanked": ({SHARED: {"env": {"DEPLOY_TOKEN": ""}}}, True),
    "set again": (
        {SHARED: {"env": {"DEPLOY_TOKEN": ""}}, LOCAL: {"env": {"DEPLOY_TOKEN": "x"}}},
        False,
    ),
    "scrub, user": ({USER: SCRUB}, True),
    "scrub, shared": ({SHARED: SCRUB}, False),
    "zshenv": ({USER: hiding(), "~/.zshenv": EXPORT}, False),
    "bashrc in a terminal": ({USER: hiding(), "~/.bashrc": EXPORT}, True),
}


@pytest.mark.parametrize(("files", "holds"), VARIABLES.values(), ids=VARIABLES)
def test_variables(scene, files, holds):
    scene.write(files)
    assert passes(scene, TOKEN) == holds
    if set(files) <= {SHARED}:
        assert passes(scene, TOKEN, *REPO_SCOPE) == holds


@pytest.mark.parametrize(
    ("bashrc", "holds"),
    [
        (EXPORT, False),
        (f"# {EXPORT}", True),
        (f'[ -z "$PS1" ] && return\n{EXPORT}', True),
        (f"case $- in\n  *i*) ;;\n  *) return;;\nesac\n{EXPORT}", True),
        (f'{EXPORT}[ -z "$PS1" ] && return\n', False),
        (f'PS1="$PS1 "\nok() {{ return 0; }}\n{EXPORT}', False),
        ('. "$HOME/.secrets"\n', False),
    ],
)
def test_without_a_shell_level_bashrc_beats_the_sandbox(scene, bashrc, holds):
    del scene.env["SHLVL"]
    scene.write({SHARED: hiding(), "~/.bashrc": bashrc, "~/.secrets": EXPORT})
    assert passes(scene, TOKEN) == holds


@pytest.mark.parametrize("rule", [TOKEN, {"deny-read": {"paths": ["~/.ssh/"], "reach": "shell"}}])
def test_a_shared_files_sandbox_is_off_after_a_start_in_a_subfolder(scene, rule):
    scene.write({SHARED: hiding(), USER: read("~/.ssh/**")})
    assert "subfolder" in limits(scene.check(TOOL, rule))
    scene.write({LOCAL: hiding()})
    assert "subfolder" not in limits(scene.check(TOOL, rule))


def test_a_relative_sandbox_entry_does_not_reach_above_the_start(scene):
    rule = {"deny-read": {"paths": [".env"], "reach": "shell"}}
    scene.write({LOCAL: guarding("**/.env") | read("//**/.env")})
    assert "subfolder, its shell can read" in limits(scene.check(TOOL, rule))
    assert "subfolder" not in limits(scene.fix(TOOL, rule, "--unsafe-fixes"))


@pytest.mark.parametrize("part", [{"extract": "^(made)"}, {"decode": "jwt"}])
def test_a_mask_of_one_part_shows_the_rest(scene, part):
    entry = {"name": "DEPLOY_TOKEN", "mode": "mask", **part}
    scene.write({USER: sandbox(credentials={"envVars": [entry]})})
    assert "commands can see DEPLOY_TOKEN" in scene.check(TOOL, TOKEN)["message"]
    assert "valid-settings" not in scene.run("--tool", TOOL).out


def test_an_unknown_key_does_not_end_the_search_for_unmodelled_ones(scene):
    scene.write({USER: {"brandNew": 1, "processWrapper": "wrap"} | hiding()})
    verdict = scene.check(TOOL, TOKEN)
    assert (verdict["status"], "processWrapper is set" in verdict["message"]) == ("unknown", True)


def test_the_scrub_misses_github_tokens(scene):
    scene.write({USER: SCRUB})
    assert not any(passes(scene, {"hide-env": [n]}) for n in ("GITHUB_TOKEN", "DATABASE_URL"))


def test_a_sandbox_that_cannot_start_protects_nothing(scene):
    scene.write({SHARED: hiding()})
    assert "cannot start" in limits(scene.check(TOOL, TOKEN))
    assert "MCP servers run outside the sandbox, and still see" in limits(scene.check(TOOL, TOKEN))
    (scene.bin / "bwrap").unlink()
    assert not passes(scene, TOKEN)
    scene.platform = "macos"
    assert passes(scene, TOKEN)


def test_a_named_socat_has_to_be_a_program(scene):
    socat = scene.path("~/socat")
    managed = {"sandbox": {"socatPath": str(socat)}}
    scene.write(
        {SHARED: hiding(), "/etc/claude-code/managed-settings.json": managed, "~/socat": ""}
    )
    assert scene.check(TOOL, TOKEN)["status"] == "fail"
    socat.chmod(0o755)
    assert passes(scene, TOKEN)
    socat.unlink()
    socat.mkdir()
    assert scene.check(TOOL, TOKEN)["status"] == "fail"


@pytest.mark.parametrize(
    ("env", "status"),
    [
        ({"TMPDIR": "/" + "a" * 73}, "pass"),
        ({"TMPDIR": "/" + "a" * 74}, "unknown"),
        ({"TMPDIR": "", "TMP": "/" + "a" * 74}, "unknown"),
        ({"TMPDIR": "/short", "TMP": "/" + "a" * 74}, "pass"),
        ({"TMPDIR": "/gone", "CLAUDE_CODE_TMPDIR": "/other"}, "unknown"),
    ],
)
def test_a_temporary_folder_can_stop_a_sandbox_that_is_not_required(scene, env, status):
    scene.env |= env
    scene.write({SHARED: hiding()})
    assert scene.check(TOOL, TOKEN)["status"] == status
    scene.write({USER: {"sandbox": {"failIfUnavailable": True}}})
    assert passes(scene, TOKEN)


def test_a_search_program_of_ones_own_can_stop_the_sandbox(scene):
    scene.write({SHARED: hiding(), USER: {"sandbox": {"ripgrep": {"command": "/opt/none/rg"}}}})
    assert scene.check(TOOL, TOKEN)["status"] == "unknown"


def test_a_glob_is_judged_by_the_names_on_this_machine(scene):
    rule = {"hide-env": ["*token*"]}
    assert scene.fix(TOOL, rule)["status"] == "fail"
    verdict = scene.fix(TOOL, rule, "--unsafe-fixes")
    assert verdict["status"] == "pass"
    assert "exact names" in limits(verdict)
    assert not any(b"made-up" in content for content in scene.snapshot().values())
    assert scene.check(TOOL, rule, *REPO_SCOPE)["status"] == "unknown"


def test_windows_has_no_sandbox(scene):
    scene.platform = "windows"
    scene.write({SHARED: hiding() | read("**/.env")})
    shell = {"deny-read": {"paths": [".env"], "reach": "shell"}}
    assert scene.check(TOOL, shell)["status"] == "unsupported"
    assert not passes(scene, TOKEN)
    assert scene.fix(TOOL, TOKEN, "--unsafe-fixes")["status"] == "pass"
