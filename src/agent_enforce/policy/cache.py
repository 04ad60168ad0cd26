"""Policy files already parsed and validated, since importing those two libraries is most of a run.

An entry is named by a hash of all that went into it, so a changed policy, plugin or release misses.
Verdicts are never cached.
"""

import contextlib
import json
import os
import stat
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from agent_enforce import __version__
from agent_enforce.policy.yaml_file import YamlFile
from agent_enforce.world.world import World

_OPEN_TO_OTHERS = stat.S_IWGRP | stat.S_IWOTH


class PolicyCache:
    def __init__(self, world: World, schema: Mapping[str, Any]) -> None:
        self._world, self._folder = world, world.own_folder("cache") / "validated"
        self._inputs = json.dumps([__version__, schema], default=repr).encode()

    def get(self, content: bytes) -> YamlFile | None:
        name = self._name(content)
        with contextlib.suppress(OSError):
            if self._is_ours():
                seal, _, body = (self._folder / name).read_bytes().partition(b"\n")
                if seal == _seal(name, body):
                    data, positions = json.loads(body)
                    return YamlFile("", data, {tuple(key): tuple(at) for key, at in positions})
        return None

    def put(self, content: bytes, file: YamlFile) -> None:
        name = self._name(content)
        with contextlib.suppress(OSError, TypeError):
            body = json.dumps([file.data, list(file.positions.items())]).encode()
            # JSON has no number as a key, so not every policy comes back as it went in.
            if json.loads(body)[0] == file.data and not self._in_the_repository():
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                # No rename: the seal makes a miss of a half-written entry.
                (self._folder / name).write_bytes(_seal(name, body) + b"\n" + body)

    def _name(self, content: bytes) -> str:
        return sha256(self._inputs + content).hexdigest()

    def _is_ours(self) -> bool:
        found = self._folder.stat()
        private = found.st_uid == self._world.user_id and not found.st_mode & _OPEN_TO_OTHERS
        return (private or os.name == "nt") and not self._in_the_repository()

    def _in_the_repository(self) -> bool:
        """CI set-ups move the cache there, where a commit could plant an entry."""
        return self._folder.resolve().is_relative_to(self._world.repository.root)


def _seal(name: str, body: bytes) -> bytes:
    return sha256(name.encode() + body).hexdigest().encode()
