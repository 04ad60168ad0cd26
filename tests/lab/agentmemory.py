"""The released agentmemory worker, which says what it has switched on before it needs an engine."""

import os
import shutil
import subprocess
from itertools import takewhile
from pathlib import Path

from agent_enforce.verify import isolation

from .agent import AGENTS_VARIABLE

_WORKER = "agentmemory/node_modules/@agentmemory/agentmemory/dist/index.mjs"
_LAST_LINE = "Orchestration layer"


def unavailable():
    if not os.environ.get(AGENTS_VARIABLE) or not _worker().exists():
        return f"agentmemory is not installed in the folder that {AGENTS_VARIABLE} names"
    return isolation.refusal()


def start_up_log(scene, env):
    """What the worker prints when it starts, in isolation, on a copy of the scene."""
    launch = isolation.Launch(Driver, _worker(), os.environ["PATH"], scene.home, scene.repo, env)
    with isolation.stage(jailed=True) as stage:
        shutil.copytree(scene.root, stage.file(scene.root))
        return stage.ask(launch, "start_up_log")


def _worker():
    return Path(os.environ[AGENTS_VARIABLE], _WORKER).absolute()


class Driver:
    def __init__(self, executable, folder, env, seconds, jailed):
        self.executable, self.folder, self.env = executable, folder, env

    def start_up_log(self):
        worker = subprocess.Popen(
            ["node", self.executable],
            cwd=self.folder,
            env={**os.environ, **self.env, "AGENTMEMORY_VERBOSE": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return "".join(takewhile(lambda line: _LAST_LINE not in line, worker.stdout))
