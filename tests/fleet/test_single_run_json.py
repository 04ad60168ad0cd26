"""`enforce --format json` says which repository, machine and day it is about."""

import platform

import pytest
from jsonschema import Draft202012Validator

from agent_enforce.policy.schema import shipped_schema

POLICY = {
    "version": 1,
    "tools": ["claude-code", "codex"],
    "rules": [{"id": "memory", "memory": "off"}, {"id": "env", "hide-env": ["*TOKEN*"]}],
    "exceptions": [
        {"rule": "env", "tool": "codex", "owner": "a", "reason": "b", "expires": "2026-06-03"}
    ],
}


@pytest.mark.parametrize(
    ("url", "name"),
    [
        (None, "repo"),
        ("git@example.com:Acme/shop.git", "example.com/acme/shop"),
        ("https://me:hunter2@example.com/acme/shop", "example.com/acme/shop"),
        ("https://example.com/acme/shop.git?access=hunter2", "example.com/acme/shop"),
    ],
)
def test_names_the_repository_without_its_login(scene, url, name):
    if url:
        scene.git("remote", "add", "a-fork", "https://example.com/me/shop")
        scene.git("remote", "add", "origin", url)
    data = scene.run("--format", "json").data
    assert (data["repository"], data["date"]) == (name, "2026-06-01")


def test_names_the_machine(scene):
    assert scene.run("--format", "json").data["machine"] == platform.node()
    scene.env["ENFORCE_MACHINE"] = "asset-17"
    assert scene.run("--format", "json").data["machine"] == "asset-17"


@pytest.mark.parametrize("flags", [(), ("--scope", "repo"), ("--diff",), ("--fix",)])
def test_output_fits_the_schema(scene, flags):
    scene.write({".enforce.yaml": POLICY, ".claude/settings.json": {"autoMemoryEnabled": True}})
    data = scene.run("--format", "json", *flags).data
    schema = shipped_schema("report")
    Draft202012Validator.check_schema(schema)
    Draft202012Validator(schema).validate(data)
    assert data["results"]
    assert data["exceptions"]
    assert data.keys() <= schema["properties"].keys()
    assert data["results"][0].keys() == schema["$defs"]["result"]["properties"].keys()
