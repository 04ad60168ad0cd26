"""Launch flags in the repository's workflows and scripts, which override every settings file."""

import re

from agent_enforce.api import Layer, Lines, Place, Role, View

_SCRIPTS = (
    *(f"*.{end}" for end in ("sh", "bash", "zsh", "fish", "ps1", "cmd", "bat", "mk")),
    *(f"{folder}/*.{end}" for folder in (".*", "ci") for end in ("yml", "yaml")),
    *(f"*{name}" for name in ("Makefile", "justfile", "Dockerfile", "package.json")),
    *(f"*{name}.y*ml" for name in ("action", "Taskfile", "compose", "pipelines", "-ci")),
    *(f"{folder}/*" for folder in ("bin", "script", "scripts", ".github/scripts", ".husky")),
)
_COMMENT = re.compile(r"(?i)(^|\s)#(\s.*|$)|^\s*(#|//|::|rem\s).*")


def passing(view: View, flag: str) -> list[Place]:
    """The lines that hold the regular expression `flag`, in scripts that mention Copilot."""
    wanted, places = re.compile(rf"(?<![\w-])(?:{flag})(?![\w-])"), list[Place]()
    # On a machine it does not matter whether git shares the file, and asking costs time.
    role = Role.SHARED if view.scope == "repo" else Role.LOCAL
    for path in view.repository_files(*_SCRIPTS):
        document = view.read(path, role, Lines())
        text = document.text or ""
        if "copilot" in f"{document.shown} {text}".lower() and wanted.search(text):
            script = Layer("script", document.data, document)
            places += [
                script.at("lines", index)
                for index, line in enumerate(script.get("lines", default=[]))
                if wanted.search(_COMMENT.sub("", line))
            ]
    return places
