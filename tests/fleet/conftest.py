from pathlib import Path

import pytest

POLICY = {
    "version": 1,
    "repos": [{"remote": "example.com/acme/client-*", "tags": ["client"]}],
    "rules": [
        {"id": "memory-off", "memory": "off", "waivable": True},
        {"id": "client-secrets", "when": {"tags": ["client"]}, "deny-read": [".env"]},
    ],
}


class Estate:
    """Checkouts in /checkouts and mirrors in /mirrors of a scene, with a policy in /org.yaml."""

    GOOD = {".claude/settings.json": {"autoMemoryEnabled": False}}
    BAD = {".claude/settings.json": {"autoMemoryEnabled": True}}

    def __init__(self, scene):
        self.scene, self.policy = scene, str(scene.path("/org.yaml"))
        self.extend_policy()

    def extend_policy(self, **keys):
        self.scene.write({"/org.yaml": POLICY | keys})

    def add(self, name, files, *, remote=True, mirror=False):
        """A `Path` among the files makes a link."""
        scene, root = self.scene, self.scene.path(f"/checkouts/{name}")
        root.mkdir(parents=True)
        for path, content in files.items():
            if isinstance(content, Path):
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).symlink_to(content)
            else:
                scene.write({f"/checkouts/{name}/{path}": content})
        scene.git("init", "-q", "-b", "main", "--template=", cwd=root)
        scene.commit(root)
        places = [root, scene.path(f"/mirrors/{name}.git")][: 1 + mirror]
        if mirror:
            scene.git("clone", "-q", "--mirror", "--template=", str(root), str(places[1]))
        for place in places if remote else ():
            scene.git("config", "remote.origin.url", f"git@example.com:acme/{name}.git", cwd=place)
        return places[-1]

    def run(self, *flags, under="checkouts"):
        return self.scene.run("fleet", under, "--policy", self.policy, *flags, cwd="/")

    def runs(self, *flags, under="checkouts"):
        """By the last part of the repository's name."""
        data = self.run("--format", "json", *flags, under=under).data
        return {run["repository"].rpartition("/")[2]: run for run in data["runs"]}

    def outcomes(self, *flags, under="checkouts"):
        return {name: run["outcome"] for name, run in self.runs(*flags, under=under).items()}

    @staticmethod
    def exception(expires, **keys):
        return {"rule": "memory-off", "owner": "ops", "reason": "Trial", "expires": expires, **keys}


@pytest.fixture
def estate(scene):
    return Estate(scene)
