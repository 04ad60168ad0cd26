"""An instruction file in a denied folder, which Gemini CLI and OpenCode V2 load with a listing."""

import pytest

RULE = {"deny-read": ["secrets/"]}


@pytest.mark.parametrize(
    ("tool", "name", "status"),
    [
        ("gemini-cli", "secrets/GEMINI.md", "fail"),
        ("gemini-cli", "secrets/deep/GEMINI.md", "fail"),
        ("opencode", "secrets/AGENTS.md", "fail"),
        ("opencode", "secrets/deep/AGENTS.md", "pass"),
    ],
)
def test_it_fails_where_the_agent_may_list_the_folder(scene, tool, name, status):
    assert scene.fix(tool, RULE, "--scope=repo")["status"] == "pass"
    scene.write({name: "Notes.\n"})
    assert scene.check(tool, RULE, "--scope=repo")["status"] == status


def test_opencode_passes_once_the_folder_itself_is_denied(scene):
    scene.write({"secrets/AGENTS.md": "Notes.\n"})
    scene.write({"opencode.json": {"permission": {"read": {"secrets": "deny"}}}})
    assert scene.fix("opencode", RULE)["status"] == "pass"
