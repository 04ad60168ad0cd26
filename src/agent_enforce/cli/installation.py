"""Where this copy of enforce came from, for files that must point back at it."""

import json
import re
from importlib.metadata import distribution
from typing import NamedTuple

from agent_enforce import __version__
from agent_enforce.shipped import shipped


class Installation(NamedTuple):
    url: str | None
    """The git repository or folder that pip installed from."""
    commit: str | None

    @classmethod
    def find(cls) -> "Installation":
        record = json.loads(distribution("agent-enforce").read_text("direct_url.json") or "{}")
        url = None if "archive_info" in record else record.get("url")
        return cls(url, record.get("vcs_info", {}).get("commit_id"))

    @property
    def rev(self) -> str:
        return self.commit or f"v{__version__}"

    def schema_url(self, name: str) -> str:
        on_github = re.fullmatch(r".*[/@]github\.com/(.+?)(?:\.git)?/?", self.url or "")
        if on_github and self.commit:
            return f"https://raw.githubusercontent.com/{on_github[1]}/{self.commit}/schema/{name}.schema.json"
        return (shipped("schema") / f"{name}.schema.json").as_uri()
