"""Writing a plan so that it can be taken back.

The record holds checksums and the few characters that each edit replaced. It holds no copy of a
file, since a settings file may hold secrets.
"""

import contextlib
import hashlib
import json
import os
from pathlib import Path
from typing import Any

from agent_enforce.errors import EnforceError
from agent_enforce.fix.draft import Draft, RefusedError
from agent_enforce.fix.writer import one_at_a_time, replace_file
from agent_enforce.settings.document import Role, decode, encode
from agent_enforce.world.world import World

RECORD_VERSION = 1


def write_drafts(drafts: dict[Path, Draft], world: World) -> dict[Path, str]:
    """Record, then write. Returns the files that could not be written, and why."""
    if not drafts:
        return {}
    with one_at_a_time(world.own_folder("state")):
        return _record_and_write(drafts, world)


def _record_and_write(drafts: dict[Path, Draft], world: World) -> dict[Path, str]:
    record, failures = _record_path(world), {}
    entries = [_entry(path, draft) for path, draft in drafts.items()]
    content = json.dumps({"version": RECORD_VERSION, "files": entries}).encode()
    try:
        previous = world.files.read(record)
        replace_file(record, previous, content, private=True)
    except (RefusedError, OSError) as error:
        problem = f"nothing was changed, since the undo record {record} cannot be written: {error}"
        raise EnforceError(f"{problem}; set XDG_STATE_HOME to a writable folder") from None
    for path, draft in drafts.items():
        old = None if draft.document.text is None else encode(draft.document.text)
        try:
            replace_file(path, old, encode(draft.text), private=draft.document.role is Role.USER)
        except RefusedError as refusal:
            failures[path] = str(refusal)
    if len(failures) == len(drafts):  # the last fix is still the one before
        with contextlib.suppress(RefusedError):
            replace_file(record, content, previous, private=True)
    return failures


def undo(world: World) -> tuple[list[Path], dict[Path, str]]:
    """Take the last fix back. Returns the files restored, and those refused with the reason."""
    record = _record_path(world)
    restored, refused = [], {}
    with one_at_a_time(world.own_folder("state")):
        for entry in reversed(_read_record(record, world)):
            path = Path(entry["path"])
            try:
                restored += [path] * _restore(path, entry, world)
            except (RefusedError, OSError) as refusal:
                refused[path] = str(refusal)
        if not refused:
            record.unlink(missing_ok=True)
    return restored[::-1], refused


def _restore(path: Path, entry: dict[str, Any], world: World) -> bool:
    current = world.files.read(path)
    if _checksum(current) == entry["before"]:
        return False
    if current is None or _checksum(current) != entry["after"] or world.files.resolve(path) != path:
        raise RefusedError("it has changed since the fix")
    text = decode(current)
    for start, end, replaced in reversed(entry["reversals"]):
        text = text[:start] + replaced + text[end:]
    original = None if entry["before"] is None else encode(text)
    if _checksum(original) != entry["before"]:
        raise RefusedError("its undo record is damaged")
    replace_file(path, current, original, private=True)
    for folder in entry["new_folders"]:
        with contextlib.suppress(OSError):  # it stays if anything else has moved in
            os.rmdir(folder)
    return True


def _entry(path: Path, draft: Draft) -> dict[str, Any]:
    old = draft.document.text
    return {
        "path": str(path),
        "before": _checksum(None if old is None else encode(old)),
        "after": _checksum(encode(draft.text)),
        "reversals": draft.reversals,
        "new_folders": [str(folder) for folder in path.parents if not folder.exists()],
    }


def _read_record(record: Path, world: World) -> list[dict[str, Any]]:
    try:
        data = json.loads(world.files.read(record) or b'{"version": 1, "files": []}')
        if data["version"] != RECORD_VERSION:
            raise EnforceError(f"the undo record {record} was written by a newer enforce")
        fields = ("path", "before", "after", "reversals", "new_folders")
        return [{field: entry[field] for field in fields} for entry in data["files"]]
    except (OSError, ValueError, KeyError, TypeError):
        raise EnforceError(f"the undo record {record} is damaged") from None


def _record_path(world: World) -> Path:
    name = hashlib.sha256(os.fsencode(world.repository.root)).hexdigest()[:24]
    return world.own_folder("state") / "undo" / f"{name}.json"


def _checksum(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()
