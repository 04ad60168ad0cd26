"""`enforce scan` beside detect-secrets on one transcript, and its memory on a gigabyte.

    pip install detect-secrets && python benchmarks/scan.py

Linux only, since memory is read from /proc. Everything is written to a temporary folder.
"""

import argparse
import itertools
import json
import os
import random
import resource
import string
import subprocess
import sys
import sysconfig
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

MB = 10**6
TOKEN = "gh" + "p_" + "".join(random.Random(0).choices(string.ascii_letters + string.digits, k=36))
CANARY = "tweet-7731-yellow"


class Measured(NamedTuple):
    wall: float
    cpu: float
    peak: int
    """The most that all of its processes held at one time."""
    output: str


def sources() -> Iterator[str]:
    """Real code and prose, without end: the standard library's top-level modules."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return itertools.cycle([file.read_text(errors="replace") for file in files])


def record(text: str, chance: random.Random) -> str:
    """A tool result, as Claude Code stores it."""
    ids = [str(uuid.UUID(int=chance.getrandbits(128))) for _ in range(3)]
    result = {"type": "tool_result", "tool_use_id": f"toolu_{ids[0][:8]}", "content": text}
    fields = dict(zip(("uuid", "parentUuid", "sessionId"), ids, strict=True))
    return json.dumps({**fields, "type": "user", "message": {"content": [result]}}) + "\n"


def write_transcript(path: Path, size: int, long_line: int = 0) -> None:
    """It ends with a token and a canary, so a search that stops early is caught."""
    chance = random.Random(0)
    pieces = (text[at : at + 4000] for text in sources() for at in range(0, len(text), 4000))
    with path.open("w") as file:
        if long_line:
            file.write(
                record("".join(itertools.islice(pieces, long_line // 3500))[:long_line], chance)
            )
        while file.tell() < size:
            file.write(record(next(pieces), chance))
        file.write(record(f"export GH={TOKEN}\n{CANARY}", chance))


def resident(pid: int) -> int:
    with suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        tasks = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for task in tasks for child in task.read_text().split()]
        return pages * resource.getpagesize() + sum(map(resident, children))
    return 0


def measure(folder: Path, module: str, *arguments: str) -> Measured:
    env = {"HOME": str(folder / "home"), "PATH": os.defpath}
    with (folder / "output").open("w+") as output:
        before, started, peak = os.times(), time.perf_counter(), 0
        command = [sys.executable, "-m", module, *arguments]
        with subprocess.Popen(command, cwd=folder, env=env, stdout=output) as process:
            while process.poll() is None:
                peak = max(peak, resident(process.pid))
                time.sleep(0.02)
        wall, after = time.perf_counter() - started, os.times()
        output.seek(0)
        return Measured(wall, sum(after[2:4]) - sum(before[2:4]), peak, output.read())


def enforce(folder: Path) -> Measured:
    flags = ("--system-root", str(folder), "--canary", CANARY, "--format", "json")
    run = measure(folder, "agent_enforce", "scan", *flags)
    kinds = {each["kind"] for each in json.loads(run.output)["findings"]}
    assert {"GitHub token", "canary"} <= kinds, kinds
    return run


def detect_secrets(folder: Path, transcript: Path) -> Measured:
    name = str(transcript.relative_to(folder))
    run = measure(folder, "detect_secrets", "scan", "--no-verify", name)
    assert "GitHub Token" in run.output
    return run


def show(name: str, run: Measured) -> None:
    print(f"  {name:15}{run.wall:7.2f} s wall {run.cpu:7.2f} s CPU {run.peak / MB:5.0f} MB peak")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compare-mb", type=int, default=100, help="0 skips the comparison")
    parser.add_argument("--memory-mb", type=int, default=1000, help="0 skips the memory run")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        transcript = folder / "home/.claude/projects/-work-app/session.jsonl"
        transcript.parent.mkdir(parents=True)
        if options.compare_mb:
            write_transcript(transcript, options.compare_mb * MB)
            print(f"{options.compare_mb} MB, {os.cpu_count()} cores, start-up included:")
            show("enforce scan", ours := enforce(folder))
            show("detect-secrets", theirs := detect_secrets(folder, transcript))
            wall, cpu = theirs.wall / ours.wall, theirs.cpu / ours.cpu
            print(f"  {wall:.0f} times as fast by the clock, {cpu:.0f} times by CPU time")
        if options.memory_mb:
            write_transcript(transcript, options.memory_mb * MB, long_line=50 * MB)
            print(f"{options.memory_mb} MB, with a line of 50 MB:")
            show("enforce scan", enforce(folder))


if __name__ == "__main__":
    main()
