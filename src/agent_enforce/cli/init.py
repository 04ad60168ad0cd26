"""`enforce init`."""

import json
from argparse import ArgumentParser

from agent_enforce.cli.installation import Installation
from agent_enforce.cli.invocation import Invocation, say
from agent_enforce.cli.options import JUDGING, share
from agent_enforce.errors import EnforceError
from agent_enforce.judge.presence import find_subjects
from agent_enforce.policy.loader import DEFAULT_SOURCE, OWN_FILE

_POLICY = """\
# yaml-language-server: $schema={schema}
version: 1

# Rules to inherit: builtin:NAME, a path, git+URL@REF#subdirectory=DIR or pack:NAME.
extends: {extends}

# Always judged, here and in CI. Any other tool is judged where there are signs of it.
tools: {tools}

# In builtin:baseline, the tags client and sensitive switch agent memory off.
tags: {tags}

# Rules of your own add to the inherited ones. Quote a pattern that starts with * or !.
# rules:
#   - id: keys-unreadable
#     why: Signing keys must not reach a model.
#     deny-read: ["*.pem", "secrets/"]
"""

_HOOK = """
Next, run `enforce --fix`. To check every commit, add this to .pre-commit-config.yaml:

repos:
  - repo: {url}
    rev: {rev}
    hooks:
      - id: enforce"""


def configure(parser: ArgumentParser) -> None:
    share(parser, *JUDGING)


def run(invocation: Invocation) -> int:
    options, world, installation = invocation.options, invocation.world, Installation.find()
    subjects = find_subjects(
        world, options.scope, invocation.registry.tools.values(), (), options.tool
    )
    policy = _POLICY.format(
        schema=installation.schema_url("policy"),
        extends=json.dumps(options.policy or [DEFAULT_SOURCE]),
        tools=f"[{', '.join(subject.tool.id for subject in subjects)}]",
        tags=json.dumps(options.tag),
    )
    try:
        with open(world.repository.root / OWN_FILE, "xb") as file:
            file.write(policy.encode())
    except FileExistsError:
        raise EnforceError(f"{OWN_FILE} is already there, and is left as it is") from None
    names = ", ".join(subject.tool.name for subject in subjects)
    say(
        f"Wrote {OWN_FILE} for {names}."
        if names
        else f"Wrote {OWN_FILE}. No agent was found; list yours under `tools`."
    )
    print(_HOOK.format(url=installation.url or "URL-OF-AGENT-ENFORCE", rev=installation.rev))
    return 0
