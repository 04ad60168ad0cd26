"""After `--fix`, the block and the repository's own instructions reach a real agent's model."""

import pytest

from lab import Agent, unavailable
from lab.agent import RELEASES

pytestmark = pytest.mark.agents

TEXT = "Never write a heliotrope secret to memory."
OURS = "Indent with marzipan tabs."
TOOLS = sorted(set(RELEASES.values()))
# Which releases load the file before any fix.
READERS = {
    "AGENTS.md": set(RELEASES) - {"gemini-cli"},
    "CLAUDE.md": {"claude-code", "copilot-cli", "opencode-v1"},
}


@pytest.mark.parametrize("existing", READERS)
@pytest.mark.parametrize("release", RELEASES)
def test_the_block_arrives_and_hides_nothing(scene, release, existing):
    if reason := unavailable(release):
        pytest.skip(reason)
    rule = {"id": "r", "instructions": {"require": {"memory": TEXT}}}
    policy = {"version": 1, "tools": TOOLS, "rules": [rule]}
    scene.write({".enforce.yaml": policy, existing: f"{OURS}\r\n", "GEMINI.md": "Be a quince.\n"})
    scene.write({"~/.gemini/trustedFolders.json": {str(scene.repo): "TRUST_FOLDER"}})
    assert scene.run("--fix").code == 0
    scene.path(".enforce.yaml").unlink()
    request = Agent(release, scene.root).first_request()
    assert TEXT in request
    assert OURS in request or release not in READERS[existing]
    assert "quince" in request or release != "gemini-cli"
