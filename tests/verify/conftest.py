import pytest

from agent_enforce.verify import isolation


@pytest.fixture(params=["jailed", "without namespaces"])
def jailed(request, monkeypatch):
    """Both ways to run. The second is what macOS and a locked-down Linux get."""
    if request.param == "without namespaces":
        monkeypatch.setattr(isolation, "refusal", lambda: "not allowed here")
    elif reason := isolation.refusal():
        pytest.skip(reason)
    return request.param == "jailed"


@pytest.fixture
def command(scene):
    """Put a script on PATH in an agent's place."""

    def install(name, script):
        (scene.bin / name).write_text(script)
        (scene.bin / name).chmod(0o755)

    return install
