"""The plugin's verdicts, before and after a fix, against what the released worker switches on."""

import pytest

from lab.agentmemory import start_up_log, unavailable

pytestmark = pytest.mark.agents

TOOL, FILE = "agentmemory", "~/.agentmemory/.env"
ISOLATED = "AGENT_ID=acme\nAGENTMEMORY_AGENT_SCOPE=isolated\n"


@pytest.fixture(autouse=True)
def _installed():
    if reason := unavailable():
        pytest.skip(reason)


def calls_out(log):
    return "] Provider: noop" not in log or "] Embedding provider: none" not in log


def shares(log):
    return "Team memory:" in log or "Claude bridge:" in log


@pytest.mark.parametrize(
    ("rule", "leaks", "text", "env"),
    [
        ({"outbound": "off"}, calls_out, "OPENAI_API_KEY=\n", {"OPENAI_API_KEY": "made-up"}),
        ({"outbound": "off"}, calls_out, "GEMINI_API_KEY = 'made-up' # note\r\n", {}),
        ({"memory-scope": "repository"}, shares, f"{ISOLATED}TEAM_ID=a\nUSER_ID=b", {}),
        ({"memory": "off"}, shares, "CLAUDE_MEMORY_BRIDGE=true\nCLAUDE_PROJECT_PATH=/a\n", {}),
    ],
)
def test_the_worker_agrees(scene, rule, leaks, text, env):
    scene.write({FILE: text})
    scene.env |= env
    assert scene.check(TOOL, rule)["status"] == "fail"
    assert leaks(start_up_log(scene, env))
    assert scene.fix(TOOL, rule, "--user", "--unsafe-fixes")["status"] != "fail"
    log = start_up_log(scene, env)
    assert "Context injection" in log
    assert not leaks(log)
