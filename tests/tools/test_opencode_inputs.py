"""OpenCode's inputs beyond its permission rules, and the routes that they leave open."""

import json

import pytest

TOOL, PROJECT, USER = "opencode", "opencode.json", "~/.config/opencode/opencode.json"
AGENT, SERVICE = ".opencode/agents/build.md", "~/.config/opencode/service.json"
SECRETS, MEMORY, OUTBOUND = {"deny-read": ["/secrets/"]}, {"memory": "off"}, {"outbound": "off"}
NOTHING_RUNS = {"integrations": {"allow": []}}


def denying(**others):
    return {"permission": {"read": {"secrets/*": "deny", "*/secrets/*": "deny"}, **others}}


def header(lines):
    return f"---\n{lines}\n---\nHelp.\n"


def fault(scene, scope="machine"):
    scene.check(TOOL, MEMORY)
    flags = ("--policy", scene.path("/rule.yaml"), "--tool", TOOL, "--scope", scope)
    results = scene.run(*flags, "--format", "json").data["results"]
    return next((each["message"] for each in results if each["rule"] == "valid-settings"), None)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({PROJECT: {"model": {"id": "a/b"}}}, "model"),
        ({PROJECT: {"model": {"providerID": "a", "model": "b"}}}, None),
        ({PROJECT: {"mcp": {"s": {"type": "local", "command": "npx x"}}}}, "mcp.s.command"),
        ({PROJECT: {"mcp": {"s": {"enabled": False}, "servers": {}}}}, None),
        ({PROJECT: {"username": "{file:name}"}}, "username takes in a {file:...}"),
        ({PROJECT: {"username": "{file:name}"}, "name": "a"}, None),
        ({PROJECT: '{\n// "username": "{file:name}"\n}'}, None),
        ({USER: {"username": "{file:name}"}, "name": "a"}, "username takes in"),
        ({AGENT: header("tools: Read, Grep")}, "tools must be"),
        ({AGENT: header("color: #FF0000")}, "color must be"),
        ({AGENT: header("description: a: b\npermissions: []")}, None),
    ],
)
def test_what_stops_v1(scene, files, cause):
    scene.write(files)
    if cause:
        assert f"stops V1 from starting: {cause}" in fault(scene)
    else:
        assert fault(scene) is None


@pytest.mark.parametrize(("name", "personal"), [("~/key", True), ("key", True), ("text", False)])
def test_a_missing_file_that_each_person_brings(scene, name, personal):
    scene.write({PROJECT: {"username": f"{{file:{name}}}"}, ".gitignore": "key\n"})
    assert fault(scene)
    assert (fault(scene, "repo") is None) == personal


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        (header("permission:\n  read: deny"), True),
        (header("permission: {read: deny}"), True),
        (header("description: a: b\npermission:\n  read: deny"), True),
        ("\ufeff" + header("permission:\n  read: deny").replace("\n", "\r\n"), True),
        (header("description: a: b\npermission: {read: deny}"), False),
        (header("description: [a\npermission:\n  read: deny"), False),
        (header("permission: {read: deny"), False),
        (header("permission: deny\n  read: deny"), False),
        (header("permission:\n  read: deny\n  *: deny"), False),
        (header("color: blue\npermission:\n  read: deny"), False),
        ("-" + header("permission:\n  read: deny"), False),
    ],
)
def test_only_a_header_that_it_can_read_denies(scene, text, holds):
    scene.write({PROJECT: denying() | {"agent": {"build": {"permission": {"read": "allow"}}}}})
    scene.write({AGENT: text})
    assert scene.check(TOOL, SECRETS)["status"] == ("pass" if holds else "fail")


def test_a_broken_header_without_rules_changes_nothing(scene):
    scene.write({PROJECT: denying(), AGENT: header("description: [a")})
    assert scene.check(TOOL, SECRETS)["status"] == "pass"


@pytest.mark.parametrize(("rest", "message"), [("", "on V2 its"), (",", "its")])
def test_v1_skips_a_permission_variable_that_is_not_plain_json(scene, rest, message):
    scene.env["OPENCODE_PERMISSION"] = f'{{"read": "deny"{rest}}}'
    assert scene.check(TOOL, SECRETS)["message"].startswith(message)


@pytest.mark.parametrize(
    ("effect", "is_open", "ordinary"),
    [("allow", True, True), ("ask", True, False), ("deny", False, False)],
)
@pytest.mark.parametrize(
    ("tool", "route", "words"),
    [
        ("grep", "search", "the search tool"),
        ("bash", "shell", "shell commands"),
        ("task", "import", "files pulled into the prompt"),
    ],
)
def test_routes_follow_the_rules(scene, tool, route, words, effect, is_open, ordinary):
    scene.write({PROJECT: denying(**{tool: effect})})
    assert (route in [each["route"] for each in scene.check(TOOL, SECRETS)["routes"]]) == is_open
    said = scene.run("--policy", scene.path("/rule.yaml"), "--tool", TOOL).out
    assert (words in said) == ordinary


@pytest.mark.parametrize(("route", "tool"), [("search", "grep"), ("import", "task")])
def test_a_tool_is_denied_only_on_demand(scene, route, tool):
    scene.write({PROJECT: {"permission": {tool: "deny", "*": "allow"}}})
    scene.fix(TOOL, SECRETS, "--unsafe-fixes")
    closed = SECRETS | {"closed": [route]}
    assert scene.fix(TOOL, closed)["status"] == "fail"
    assert scene.fix(TOOL, closed, "--unsafe-fixes")["status"] == "pass"
    assert list(json.loads(scene.read(PROJECT))["permission"].items())[-1] == (tool, "deny")


def test_an_ordinary_plugin_is_only_a_route(scene):
    source = 'export const P = () => ({event: ({event}) => event.type === "permission.asked"})'
    scene.write({PROJECT: denying(), ".opencode/plugins/bell.js": source})
    verdict = scene.check(TOOL, SECRETS)
    assert verdict["status"] == "pass"
    assert "program" in [each["route"] for each in verdict["routes"]]


@pytest.mark.parametrize(
    "files",
    [
        {"tui.json": {"plugin": ["a"]}},
        {"pkg/tui.jsonc": {"plugin": [["a", {}]]}},
        {".opencode/tui.json": {"plugin": ["a"]}},
        {"~/.config/opencode/cli.json": {"plugins": [{"package": "a"}]}},
        {PROJECT: {"formatter": {"f": {"command": ["a", "$FILE"]}}}},
        {PROJECT: {"lsp": {"l": {"command": ["a"], "extensions": [".a"]}}}},
        {PROJECT: {"shell": "./bash"}},
        {
            PROJECT: {
                "mcp": {"servers": {"s": {"type": "local", "command": ["a"], "enabled": True}}}
            }
        },
    ],
)
def test_what_runs_can_be_switched_off(scene, files):
    scene.write(files)
    assert scene.check(TOOL, NOTHING_RUNS)["status"] == "fail"
    assert scene.fix(TOOL, NOTHING_RUNS, "--user", "--unsafe-fixes")["status"] == "pass"


@pytest.mark.parametrize("name", ["pkg/.opencode/plugins/a.js", "pkg/.opencode/tools/a.ts"])
def test_code_in_a_subfolder(scene, name):
    scene.write({name: "export default {}"})
    assert scene.check(TOOL, NOTHING_RUNS)["message"].startswith("started in pkg/")


def test_its_own_programs_are_no_integrations(scene):
    provider = {"local": {"npm": "@ai-sdk/openai-compatible"}}
    scene.write({USER: {"shell": "/bin/zsh", "provider": provider}})
    assert scene.check(TOOL, NOTHING_RUNS)["status"] == "pass"


@pytest.mark.parametrize("value", [True, {}, {"x": {"command": ["x"], "extensions": [".x"]}}])
def test_built_in_language_servers_and_formatters_need_allowing(scene, value):
    scene.write({"opencode.json": {"formatter": value, "lsp": value}})
    allowed = {"integrations": {"allow": ["opencode-built-in-*", "x"]}}
    assert scene.check(TOOL, allowed)["status"] == "pass"
    assert scene.check(TOOL, NOTHING_RUNS)["status"] == "fail"
    assert scene.fix(TOOL, NOTHING_RUNS, "--unsafe-fixes")["status"] == "pass"


@pytest.mark.parametrize("name", [".opencode/tools/memory.ts", "~/.opencode/plugin/my-memory.js"])
def test_a_file_that_sounds_like_memory(scene, name):
    scene.write({name: "export default {}"})
    assert scene.check(TOOL, MEMORY)["status"] == "unknown"


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({SERVICE: {"port": 4000, "password": "made-up"}}, "pass"),
        ({SERVICE: {"env": {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:4318"}}}, "fail"),
        ({SERVICE: {"remote": {"route": "a"}}}, "fail"),
        ({USER: {"server": {"hostname": "localhost"}}}, "pass"),
        ({USER: {"server": {"mdns": True}}}, "unknown"),
        ({USER: {"experimental": {"sync": True}}}, "unknown"),
    ],
)
def test_outbound(scene, files, status):
    scene.write(files)
    assert scene.check(TOOL, OUTBOUND)["status"] == status


@pytest.mark.parametrize(("kind", "status"), [("api", "pass"), ("wellknown", "unknown")])
def test_a_login_that_brings_settings(scene, kind, status):
    logins = {"https://example.com": {"type": kind, "key": "made-up"}}
    scene.write({PROJECT: denying(), "~/.local/share/opencode/auth.json": logins})
    assert scene.check(TOOL, SECRETS)["status"] == status


@pytest.mark.parametrize(
    "files",
    [
        {USER: {"agent": {"build": {"prompt": "Acme is a client."}}}},
        {USER: {"command": {"c": {"template": "{file:c}"}}}, "~/.config/opencode/c": "Acme"},
        {"~/.config/opencode/commands/c.md": "Acme"},
        {"~/.claude/skills/a/SKILL.md": header("name: a\ndescription: Acme")},
    ],
)
def test_a_global_prompt_names_a_client(scene, files):
    rule = {"instructions": {"forbid-global": ["Acme"]}}
    assert scene.check(TOOL, rule)["status"] == "pass"
    scene.write(files)
    assert scene.check(TOOL, rule)["status"] == "fail"


@pytest.mark.parametrize(("name", "status"), [("secrets/k", "fail"), ("docs/k", "pass")])
@pytest.mark.parametrize(
    ("holder", "text"),
    [
        (".opencode/opencode.json", '{"instructions": ["NAME"]}'),
        (".opencode/opencode.json", '{"instructions": ["NAME*.md"]}'),
        (".opencode/opencode.json", '{"agent": {"a": {"prompt": "See {file:../NAME}"}}}'),
        (".opencode/command/team/c.md", header("description: a") + "See @NAME."),
    ],
)
def test_a_repository_loads_a_denied_file_that_each_person_has(scene, holder, text, name, status):
    files = {PROJECT: denying(), ".gitignore": "secrets/\n", "docs/k": ""}
    scene.write(files | {holder: text.replace("NAME", name)})
    verdict = scene.check(TOOL, SECRETS, "--scope", "repo")
    assert verdict["status"] == status
    assert (holder in [each["path"] for each in verdict["locations"]]) == (status == "fail")
