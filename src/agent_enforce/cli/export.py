"""`enforce export`."""

import hashlib
import json
import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any, get_args

from agent_enforce.authoring.export import Export, Lockdown
from agent_enforce.cli.invocation import Invocation, require_known, say
from agent_enforce.cli.options import POLICY, share
from agent_enforce.errors import EnforceError
from agent_enforce.fix.draft import RefusedError
from agent_enforce.fix.writer import replace_file
from agent_enforce.judge.attestations import NO_TOOL
from agent_enforce.policy.mandate import mandate_for
from agent_enforce.policy.model import ATTEST
from agent_enforce.report.terminal import counted
from agent_enforce.world.world import Platform, World


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--os", required=True, choices=get_args(Platform), help="for this system")
    parser.add_argument(
        "--out", required=True, metavar="DIR", type=Path, help="stands for the system's root"
    )
    parser.add_argument(
        "--force", action="store_true", help="replace files in DIR that export did not write"
    )
    share(
        parser,
        *(*POLICY, "--system-root", "--strict", "--format"),
        tag="also the rules for this tag",
        tool="only the tools named",
        strict="exit 1 if a rule cannot be locked",
        format="text (default) or json",
    )


def run(invocation: Invocation) -> int:
    options, world, registry = invocation.options, invocation.world, invocation.registry
    require_known("format", options.format or "text", ("text", "json"))
    policy = invocation.loader.load(world)
    # A managed file binds every repository, so the tags of this one have no say.
    mandate = mandate_for(policy._replace(taggings=[]), world, options.tag)
    export = Export(registry, options.os, world.today, policy.waivers)
    tools = [registry.tools[id] for id in dict.fromkeys(options.tool or registry.tools)]
    lockdowns = [each for tool in tools for each in export.add(tool, mandate.rules)]
    attested = (rule for rule in mandate.rules if rule.control == ATTEST)
    lockdowns += [Lockdown(rule, NO_TOOL, False, ["no file shows it"]) for rule in attested]
    try:
        _write(export.files, options.out.resolve(), world, force=options.force)
    except RefusedError as refusal:
        raise EnforceError(f"cannot export: {refusal}") from None
    left_out = [rule.id for rule in policy.rules if rule not in mandate.rules]
    if options.format == "json":
        data = {
            "version": 1,
            "files": list(export.files),
            "results": list(map(_as_data, lockdowns)),
            "left_out": left_out,
            "policy": [{"source": each.name, "commit": each.commit} for each in policy.sources],
            "warnings": mandate.warnings,
        }
        print(json.dumps(data, indent=2))
    else:
        _describe(lockdowns)
        for line in (
            *(f"warning: {each}" for each in mandate.warnings),
            *(f"left out: {id}, which depends on a tag (see --tag)" for id in left_out),
            *(f"wrote {(options.out / name).as_posix()}" for name in export.files),
        ):
            say(line)
        locked = sum(each.locked for each in lockdowns)
        tally = f"{locked} locked, {len(lockdowns) - locked} not locked"
        sources = ", ".join(map(str, policy.sources))
        say(f"enforce: {tally}, in {counted(len(export.files), 'file')} (policy {sources})")
    return int(options.strict and not all(each.locked or each.rule.audit for each in lockdowns))


def _describe(lockdowns: list[Lockdown]) -> None:
    for each in sorted(lockdowns, key=lambda each: not each.locked):
        say(f"{each.rule.id}  {each.tool.name}: {'locked' if each.locked else 'cannot be locked'}")
        for note in each.notes:
            say(f"  {'limit' if each.locked else 'why'}: {note}")


def _as_data(each: Lockdown) -> dict[str, Any]:
    return {"rule": each.rule.id, "tool": each.tool.id, "locked": each.locked, "notes": each.notes}


def _write(files: dict[str, str], out: Path, world: World, *, force: bool) -> None:
    """Replace or remove what the last export wrote there, and nothing else."""
    record = world.own_folder("state") / "exports" / _digest(os.fsencode(out))[:24]
    recorded = world.files.read(record)
    ours = {line[65:]: line[:64] for line in (recorded or b"").decode().splitlines()}
    wanted = {name: text.encode() for name, text in files.items()}
    found = {name: world.files.read(out / name) for name in (*wanted, *ours)}
    changes = {name: old for name, old in found.items() if old != wanted.get(name)}
    for name, old in changes.items():
        if old is not None and ours.get(name) != _digest(old) and not force:
            raise RefusedError(f"{out / name} is not as export left it; move it, or add --force")
    for name, old in changes.items():
        replace_file(world.files.resolve(out / name), old, wanted.get(name), private=False)
    lines = "".join(f"{_digest(content)} {name}\n" for name, content in wanted.items())
    replace_file(record, recorded, lines.encode(), private=True)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
