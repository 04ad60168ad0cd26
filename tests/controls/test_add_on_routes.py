"""Routes by which an add-on gets at a session, and what is printed about them."""

import pytest

SETTINGS = ".claude/settings.json"
ALLOWLIST = {"~/.local/share/ai-memory/capture-mode": "allowlist"}
SECRET = "xk93" + "jdls0wq7"


def hook(command):
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}
    return {SETTINGS: {"autoMemoryEnabled": False, "hooks": hooks}}


def server(**entry):
    return {".mcp.json": {"mcpServers": {"notes": entry}}}


@pytest.mark.parametrize(
    ("files", "status"),
    [
        (server(type="http", url="https://mcp.example.com/mcp"), "pass"),
        (server(type="http", url="https://mcp.mem0.ai/mcp"), "fail"),
        (server(command="docker", args=["run", "-i", "mem0/openmemory-mcp"]), "fail"),
        (server(command="docker", args=["run", "-i", "akitaonrails/ai-memory:3"]), "fail"),
    ],
)
def test_the_strict_policy_denies_the_catalogue(scene, files, status):
    scene.write(files)
    run = scene.run("--policy", "builtin:strict", "--tool", "claude-code", "--format", "json")
    assert run.result("no-memory-add-ons", "claude-code")["status"] == status


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("brv hook-prompt-submit", "pass"),
        ("brv hook-prompt-submit; agentmemory hook", "fail"),
        ("ai-memory hook --event stop", "pass"),
        ("ai-memory hook --event stop; agentmemory hook", "fail"),
        ("node ~/.agentmemory/hooks/stop.mjs", "fail"),
        ("python ~/.mem0/scripts/on_stop.py", "fail"),
    ],
)
def test_each_add_on_that_a_hook_runs_counts(scene, command, status):
    scene.write(ALLOWLIST | hook(command))
    assert scene.check("claude-code", {"memory": "off"})["status"] == status


@pytest.mark.parametrize("tool", ["ai-memory", "opencode"])
@pytest.mark.parametrize("folder", [".opencode/plugins", "~/.config/opencode/plugin"])
@pytest.mark.parametrize(("mode", "status"), [("denylist", "fail"), ("allowlist", "pass")])
def test_a_generated_plugin_keeps_its_mode_in_any_folder(scene, tool, folder, mode, status):
    scene.write(ALLOWLIST | {f"{folder}/ai-memory.ts": f'const CAPTURE_MODE = "{mode}"'})
    assert scene.check(tool, {"memory": "off"})["status"] == status


@pytest.mark.parametrize(("host", "status"), [("localhost", "pass"), ("example.com", "unknown")])
def test_a_server_address_in_a_command_counts(scene, host, status):
    scene.write({"~/.agentmemory/.env": "", "~/.local/share/ai-memory/config.toml": ""})
    scene.write(hook(f"AGENTMEMORY_URL=https://{host} node stop.mjs"))
    scene.write(server(command="ai-memory", args=["mcp-bridge", "--server-url", f"http://{host}"]))
    for tool in ("agentmemory", "ai-memory"):
        assert scene.check(tool, {"outbound": "off"})["status"] == status


@pytest.mark.parametrize(
    "files",
    [hook(f'TOKEN="Bearer {SECRET}" ./x'), server(type="http", url=f"https://u:{SECRET}/x@h/mcp")],
)
def test_no_piece_of_a_secret_is_taken_for_a_program_or_a_host(scene, files):
    scene.write(files)
    verdict = scene.check("claude-code", {"integrations": {"allow": [{"package": "other"}]}})
    assert verdict["status"] == "fail"
    assert SECRET not in str(verdict)


@pytest.mark.parametrize(
    ("program", "status"), [(["notes-mcp"], "pass"), (["node", "x.js"], "fail")]
)
def test_an_allowed_package_vouches_only_for_its_own_program(scene, program, status):
    server = {"command": "npx", "args": ["-p", "@acme/notes", *program]}
    scene.write({".mcp.json": {"mcpServers": {"a": server}}})
    rule = {"integrations": {"allow": [{"package": "@acme/notes"}]}}
    assert scene.check("claude-code", rule)["status"] == status


def test_a_hook_that_does_more_is_not_removed_whole(scene):
    hook = {"type": "command", "command": "./guard.sh && brv hook-prompt-submit"}
    scene.write({".claude/settings.json": {"hooks": {"Stop": [{"hooks": [hook]}]}}})
    verdict = scene.fix("claude-code", {"integrations": {"deny": ["byterover"]}}, "--unsafe-fixes")
    assert verdict["status"] == "fail"
    assert "./guard.sh" in scene.read(".claude/settings.json")


def test_a_guess_at_the_groups_name_is_an_error(scene):
    rule = {"id": "a", "integrations": {"deny": ["memory-tools"]}}
    scene.write({".enforce.yaml": {"version": 1, "rules": [rule]}})
    assert "write memory-add-ons" in scene.run().err
