"""The user's own files are neither written nor shown, wherever they lie."""

import os
import secrets
import sys
from pathlib import Path

import pytest

from agent_enforce.verify import isolation

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the scripts need Linux")
PRIVATE = "zebra"


def verify(scene, tool, rule):
    scene.write({".enforce.yaml": {"version": 1, "rules": [{"id": "rule", **rule}]}})
    before = scene.snapshot()
    out = scene.run("verify", "--tool", tool).out
    assert scene.snapshot() == before
    assert PRIVATE not in out
    return out


@pytest.mark.parametrize("spelling", ["{}/data", "{}//data", "{}/data/"])
def test_a_settings_folder_outside_home_is_a_copy_too(scene, command, jailed, spelling):
    scene.env["GEMINI_CLI_HOME"] = spelling.format(scene.root)
    scene.write({"/data/.gemini/settings.json": {"mcpServers": {"db": {"command": PRIVATE}}}})
    command("gemini", '#!/bin/sh\necho started; cat "$GEMINI_CLI_HOME/.gemini/settings.json"\n')
    assert "started" in verify(scene, "gemini-cli", {"memory": "off"})


def test_a_variable_cannot_climb_out_of_the_copy(scene, command, jailed):
    scene.env["CLAUDE_CONFIG_DIR"] = "../" * 40 + f"{scene.root}/data"
    command("claude", "#!/bin/sh\necho started\n")
    out = verify(scene, "claude-code", {"memory": "off"})
    assert ("started" if jailed else "would lead out of the copy") in out


@pytest.mark.parametrize("folder", ["bin", ".local/bin"])
def test_the_jail_has_no_neighbour_of_the_agent_nor_shared_memory(scene, folder):
    if reason := isolation.refusal():
        pytest.skip(reason)
    mark, program = f"/dev/shm/enforce-{secrets.token_hex(6)}", f"~/{folder}/claude"
    script = f"#!/bin/sh\ncat ~/{folder}/deploy; touch {mark} && echo started\n"
    scene.write({program: script, f"~/{folder}/deploy": PRIVATE})
    scene.path(program).chmod(0o755)
    scene.env["PATH"] += f":{scene.home / folder}"
    assert "started" in verify(scene, "claude-code", {"memory": "off"})
    assert not os.path.exists(mark)


def test_a_dotenv_that_the_agent_loads_is_tried_too(scene, command, jailed):
    command("qwen", Path(__file__).with_name("stand_in.py").read_text())
    scene.write({".env": f"PIN={PRIVATE}\n"})
    assert "leaked        read: .env" in verify(scene, "qwen-code", {"deny-read": ["/.env"]})
