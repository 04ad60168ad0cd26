"""Fetch the pinned agent-enforce while this package is built.

pip could do it from a `git+` dependency. But under `git commit` its clone inherits
GIT_INDEX_FILE, and overwrites the index of the repository being committed.
"""

import os
import shutil
import subprocess
from pathlib import Path

from hatchling.metadata.plugin.interface import MetadataHookInterface

INHERITED = {"GIT_COMMON_DIR", "GIT_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_WORK_TREE"}


class PinnedTool(MetadataHookInterface):
    def update(self, metadata: dict) -> None:
        requirement = self.config["requirement"]
        if source := requirement.partition("git+")[2]:
            url, _, rev = source.rpartition("@")
            folder = Path(self.root, ".tool")
            env = {name: value for name, value in os.environ.items() if name not in INHERITED}
            shutil.rmtree(folder, ignore_errors=True)
            subprocess.run(["git", "clone", "-qn", "--", url, folder], env=env, check=True)
            subprocess.run(["git", "checkout", "-q", rev, "--"], cwd=folder, env=env, check=True)
            requirement = f"agent-enforce @ {folder.as_uri()}"
        metadata["dependencies"] = [requirement]
