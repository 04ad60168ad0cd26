"""Real pre-commit and pip, on a copy of this project, with no network.

With ENFORCE_TEST_PREK, an environment that holds prek, uv and wheels/, prek runs the hooks.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from agent_enforce.testing import Scene

PROJECT = Path(__file__).parents[2]
RELEASED = ["src", "plugins", "policies", "schema", "templates"]
RELEASED += ["pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml", "constraints.txt"]


class Workstation:
    def __init__(self, scene, release, libraries, hook_cache):
        self.scene, (self.url, self.rev) = scene, release
        scene.env |= {
            "PRE_COMMIT_HOME": str(hook_cache),
            # pip finds the dependencies and the build backend already installed.
            "PYTHONPATH": str(libraries),
            "PIP_NO_INDEX": "1",
            "PIP_NO_BUILD_ISOLATION": "0",
            "PIP_CONFIG_FILE": os.devnull,
            "VIRTUALENV_NO_PERIODIC_UPDATE": "1",
        }
        self._runner = [sys.executable, "-m", "pre_commit"]
        if prek := os.environ.get("ENFORCE_TEST_PREK"):
            self._runner = [f"{prek}/bin/prek"]
            del scene.env["PYTHONPATH"]
            scene.env["PATH"] = f"{prek}/bin:{scene.env['PATH']}"
            scene.env |= {"PREK_HOME": str(hook_cache), "UV_FIND_LINKS": f"{prek}/wheels"}
            scene.env |= {"UV_OFFLINE": "1", "UV_NO_CONFIG": "1"}

    def run(self, *command, cwd=None, check=False):
        done = subprocess.run(
            list(map(str, command)),
            cwd=cwd or self.scene.repo,
            env=self.scene.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert not (check and done.returncode), done.stdout
        return done

    def pre_commit(self, *arguments, cwd=None):
        return self.run(*self._runner, *arguments, cwd=cwd, check=True)

    def adopt(self, hook, url=None, rev=None, cwd=None):
        entry = f"{{id: {hook}, args: [--system-root, '{self.scene.root}']}}"
        config = (
            f"repos:\n- repo: {url or self.url}\n  rev: {rev or self.rev}\n  hooks: [{entry}]\n"
        )
        ((cwd or self.scene.repo) / ".pre-commit-config.yaml").write_text(config)
        self.scene.commit(cwd=cwd)
        self.pre_commit("install", cwd=cwd)

    def commit(self, *flags, cwd=None):
        return self.run("git", "commit", "--allow-empty", "-m", "Change", *flags, cwd=cwd)

    def install(self, url=None):
        """The `enforce` of a new environment, installed from a git URL."""
        folder = self.scene.path("/venv")
        self.run(sys.executable, "-m", "venv", folder, check=True)
        self.run(folder / "bin/pip", "install", f"git+{url or self.url}", check=True)
        return [folder / "bin/enforce", "--system-root", self.scene.root]


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """The working tree as a git repository: its URL and commit."""
    copy = Scene(tmp_path_factory.mktemp("release"))
    for name in RELEASED:
        if (PROJECT / name).is_dir():
            ignored = shutil.ignore_patterns("__pycache__")
            shutil.copytree(PROJECT / name, copy.repo / name, ignore=ignored)
        else:
            shutil.copy(PROJECT / name, copy.repo)
    return copy.repo.as_uri(), copy.commit()


@pytest.fixture(scope="session")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "enforce" not in entry.name and not entry.name.startswith("pip"):
            (folder / entry.name).symlink_to(entry)
    return folder


@pytest.fixture
def workstation(scene, release, libraries, tmp_path_factory):
    return Workstation(scene, release, libraries, tmp_path_factory.getbasetemp() / "hook-cache")
