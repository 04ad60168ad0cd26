"""OpenCode's files, and the controls other than deny-read."""

import json
import plistlib

import pytest

TOOL, PROJECT, USER = "opencode", "opencode.json", "~/.config/opencode/opencode.json"
SECRETS = {"deny-read": ["/secrets/"]}
DENY = '"permission": {"read": {"secrets/*": "deny"}}'
OUTBOUND = {"outbound": "off"}


def faults(scene):
    scene.check(TOOL, SECRETS)
    run = scene.run("--policy", scene.path("/rule.yaml"), "--tool", TOOL, "--format", "json")
    return [each["message"] for each in run.data["results"] if each["rule"] == "valid-settings"]


@pytest.mark.parametrize(
    "text",
    [
        f"// note\n{{{DENY}, /* too */}}",
        f"\ufeff{{\r\n\t{DENY}\r\n}}\r\n",
        f'{{{DENY}, "no-such-key": 1, "policies": []}}',
        f'{{{DENY}, "share": "{{env:SHARE}}"}}',
    ],
)
def test_accepted_files(scene, text):
    scene.write({PROJECT: text})
    assert scene.check(TOOL, SECRETS)["status"] == "pass"
    assert not faults(scene)


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ('"a" 1', "invalid JSON"),
        ('"share": "off"', "share must be"),
        ('"tools": {"bash": "false"}', "tools.bash must be true or false"),
        ('"agent": {"x": {"permission": {"read": "block"}}}', "agent.x.permission.read must be"),
        ('"permissions": []', "permissions is V2's alone"),
        ('"agents": {"x": {"permissions": []}}', "agents.x.permissions is V2's alone"),
        ('"snapshot": {env:SNAPSHOT}', "cannot be judged: a placeholder"),
    ],
)
def test_a_file_that_stops_v1_is_no_pass_and_keeps_its_bytes(scene, extra, cause):
    scene.write({PROJECT: (text := f"{{{DENY}, {extra}}}")})
    assert scene.fix(TOOL, SECRETS, "--user", "--unsafe-fixes")["status"] in ("fail", "unknown")
    assert cause in faults(scene)[0]
    assert scene.read(PROJECT) == text
    assert not scene.path(USER).exists()


@pytest.mark.parametrize(("text", "stops_v1"), [("", False), ("\n", True), ("// mine\n", True)])
def test_a_blank_file_is_filled(scene, text, stops_v1):
    scene.write({PROJECT: text})
    assert bool(faults(scene)) == stops_v1
    assert scene.fix(TOOL, SECRETS)["status"] == "pass"
    assert scene.read(PROJECT).startswith(text.strip())


def test_a_file_that_only_v2_reads_may_use_its_syntax(scene):
    rules = [{"action": "read", "resource": "secrets/k", "effect": "allow"}]
    scene.write({USER: f"{{{DENY}}}", "/opencode.json": {"permissions": rules}})
    assert not faults(scene)
    assert scene.check(TOOL, SECRETS)["message"].startswith("on V2 ")


def test_broken_inline_settings_are_no_pass(scene):
    scene.write({PROJECT: f"{{{DENY}}}"})
    scene.env["OPENCODE_CONFIG_CONTENT"] = "{"
    assert scene.check(TOOL, SECRETS)["status"] == "unknown"


@pytest.mark.parametrize(
    ("platform", "name"),
    [
        ("linux", "/etc/opencode/opencode.jsonc"),
        ("macos", "/Library/Application Support/opencode/opencode.json"),
        ("macos", "/Library/Managed Preferences/ai.opencode.managed.plist"),
        ("windows", "/ProgramData/opencode/opencode.json"),
    ],
)
def test_managed_files(scene, platform, name):
    data = {"permission": {"read": "deny"}}
    scene.write({PROJECT: {"permission": {"read": "allow"}}})
    scene.write({name: plistlib.dumps(data) if name.endswith("plist") else data})
    for scene.platform in ("linux", "macos", "windows"):
        assert (scene.check(TOOL, SECRETS)["status"] == "pass") == (scene.platform == platform)


@pytest.mark.parametrize("rule", [{"memory": "off"}, {"memory-scope": "repository"}])
def test_no_memory_unless_a_plugin_adds_it(scene, rule):
    scene.write({PROJECT: {"plugin": ["opencode-notifier"]}})
    assert scene.check(TOOL, rule)["status"] == "pass"
    scene.write({USER: {"plugin": ["opencode-agent-memory@latest"]}})
    assert scene.check(TOOL, rule)["status"] == "unknown"


@pytest.mark.parametrize(
    "rule", [{"hide-env": ["*TOKEN*"]}, {"transcripts": "off"}, {"transcripts": {"max-days": 7}}]
)
def test_no_means(scene, rule):
    scene.write({PROJECT: {"permission": {"bash": {"env": "deny", "printenv*": "deny"}}}})
    assert scene.check(TOOL, rule)["status"] == "unsupported"


@pytest.mark.parametrize(
    "data", [{"share": "auto"}, {"autoshare": True}, {"experimental": {"openTelemetry": True}}]
)
@pytest.mark.parametrize("holder", [PROJECT, USER])
def test_outbound_is_fixed_in_the_project(scene, data, holder):
    assert scene.check(TOOL, OUTBOUND)["status"] == "pass"
    scene.write({holder: data})
    assert scene.check(TOOL, OUTBOUND)["status"] == "fail"
    assert scene.fix(TOOL, OUTBOUND)["status"] == "pass"
    assert "$schema" in json.loads(scene.read(PROJECT))


def test_disabled_sharing_does_not_excuse_telemetry(scene):
    scene.write({PROJECT: {"share": "disabled"}})
    scene.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = "http://127.0.0.1:4318"
    assert scene.fix(TOOL, OUTBOUND, "--user")["status"] == "fail"


def setting(key, value):
    return {"setting": {"tool": TOOL, "key": key, "equals": value}}


def test_a_setting_must_hold_on_both_lines(scene):
    rule = setting("snapshot", False)
    scene.write({"~/.config/opencode/config.json": {"snapshot": False}})
    assert scene.check(TOOL, rule)["status"] == "fail"
    assert scene.fix(TOOL, rule)["status"] == "pass"


@pytest.mark.parametrize("rule", [setting("permissions", []), setting("share", "off")])
def test_no_fix_stops_v1(scene, rule):
    assert scene.fix(TOOL, rule, "--user", "--unsafe-fixes")["status"] == "fail"
    assert not scene.path(PROJECT).exists()


@pytest.mark.parametrize(
    ("system", "folder"),
    [("linux", "etc"), ("macos", "Library/Application Support"), ("windows", "ProgramData")],
)
def test_export_repeats_the_rules_as_policies(scene, system, folder):
    rules = [{"id": "a", **SECRETS}, {"id": "b", "deny-read": ["*.key"]}, {"id": "c", **OUTBOUND}]
    scene.write({"/policy.yaml": {"version": 1, "rules": rules}})
    flags = ("--policy", scene.path("/policy.yaml"), "--tool", TOOL, "--os", system, "--strict")
    run = scene.run("export", *flags, "--out", scene.root)
    assert run.code == 0
    assert "V1 has no lock" in run.out
    locked = json.loads(scene.read(f"/{folder}/opencode/opencode.json"))
    patterns = ["secrets/*", "*/secrets/*", "*.key"]
    assert locked["permission"] == {"read": dict.fromkeys(patterns, "deny")}
    assert [each["resource"] for each in locked["policies"]] == [f"read:{p}" for p in patterns]
    assert locked["share"] == "disabled"
