"""The mass pull request recipe of docs/fleet.md, on local remotes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

FIXER = Path(__file__).parents[2] / "examples/all-repos/enforce_fix.py"


def test_the_recipe_fixes_every_failing_remote_and_no_other(estate, scene):
    pytest.importorskip("all_repos", reason="all-repos is not installed")
    repositories = {"good": estate.GOOD, "bad": estate.BAD, "needs-a-file": {"CLAUDE.md": "Hi"}}
    remotes = {name: estate.add(name, files, mirror=True) for name, files in repositories.items()}
    config = {
        "output_dir": "repos",
        "source": "all_repos.source.json_file",
        "source_settings": {"filename": "repos.json"},
        "push": "all_repos.push.merge_to_master",
        "push_settings": {},
    }
    listing = {name: path.as_uri() for name, path in remotes.items()}
    scene.write({"/job/all-repos.json": config, "/job/repos.json": listing})
    scene.path("/job/all-repos.json").chmod(0o600)
    path = os.pathsep.join([os.path.dirname(sys.executable), scene.env["PATH"]])
    env = scene.env | {"PATH": path, "ENFORCE_POLICY": estate.policy}

    def run(*command):
        subprocess.run(command, cwd=scene.path("/job"), env=env, check=True)
        return {name: scene.git("rev-parse", "HEAD", cwd=each) for name, each in remotes.items()}

    before = run("all-repos-clone")
    assert run("python", FIXER, "--dry-run") == before
    assert estate.run(under="mirrors").code == 1
    after = run("python", FIXER)
    assert {name for name in after if after[name] != before[name]} == {"bad", "needs-a-file"}
    assert set(estate.outcomes(under="mirrors").values()) == {"compliant"}
