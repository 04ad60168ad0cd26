"""`enforce fleet` against conftest run on each repository, both on all cores. Linux only.

    micromamba create -y -p /tmp/conftest -c conda-forge conftest=0.68.0
    python benchmarks/fleet.py --conftest /tmp/conftest/bin/conftest

Exits with 1 if a target is missed, or if the two disagree on which repositories fail.
"""

import argparse
import csv
import json
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

CORES = len(os.sched_getaffinity(0))
POLICY = """\
version: 1
repos: [{remote: "example.com/acme/*", tags: [client]}]
rules:
  - {id: memory-off, when: {tags: [client]}, memory: off}
  - {id: secrets-unreadable, tools: [claude-code, qwen-code], deny-read: [.env, ~/.ssh/]}
  - {id: no-secret-env, tools: [codex, gemini-cli], hide-env: ["*TOKEN*"]}
"""


def settings(number: int) -> dict[str, str]:
    """Four tools' files, no two repositories' alike. About half break a rule or more."""
    chance = random.Random(number)

    def right() -> bool:
        return chance.random() > 0.07

    def denied() -> list[str]:
        required = [rule for rule in ("Read(**/.env)", "Read(~/.ssh/**)") if right()]
        return ["Bash(git push *)", f"Read(./private-{number}/**)", *required]

    claude = {
        "autoMemoryEnabled": not right(),
        "permissions": {"deny": denied(), "allow": ["Bash(npm test)"]},
        "env": {"SERVICE": f"service-{number}"},
    }
    gemini = {
        "context": {"fileName": f"SERVICE-{number}.md"},
        "experimental": {"autoMemory": not right()},
        "security": {"environmentVariableRedaction": {"enabled": right()}},
    }
    qwen = {
        "permissions": {"deny": denied()},
        "memory": {"enableManagedAutoMemory": not right(), "enableManagedAutoDream": False},
    }
    codex = (
        f"# Team defaults\n[features]\nmemories = {json.dumps(not right())}\n\n"
        f"[memories]\ngenerate_memories = {json.dumps(not right())}\n\n"
        f'[shell_environment_policy]\nexclude = ["SERVICE_{number}_*"]\n'
        f"ignore_default_excludes = {json.dumps(not right())}\n"
    )
    return {
        ".claude/settings.json": json.dumps(claude, indent=2),
        ".codex/config.toml": codex,
        ".gemini/settings.json": json.dumps(gemini, indent=2),
        ".qwen/settings.json": json.dumps(qwen, indent=2),
    }


def write(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def build(scratch: Path, env: dict[str, str], small: int, large: int) -> list[Path]:
    """Copies of one checkout, each with its own remote and settings."""
    model = scratch / "model"
    common = {"README.md": "", "src/app.py": "", ".gitignore": ".env\n", ".qwenignore": ".env\n"}
    write(model, settings(0) | common)
    for command in (["init", "-q", "--template="], ["add", "-A"]):
        subprocess.run(["git", *command], cwd=model, env=env, check=True)
    roots = [scratch / ("small" if n < small else "rest") / f"r{n}" for n in range(large)]
    for number, root in enumerate(roots):
        write(root, settings(number))
        write(root, {".git/config": f'[remote "origin"]\nurl = git@example.com:acme/r{number}\n'})
        for folder in ("src", ".git/objects", ".git/refs"):
            (root / folder).mkdir()
        for name in (*common, ".git/HEAD", ".git/index"):
            os.link(model / name, root / name)
    return roots[:small]


class Cost(NamedTuple):
    wall: float
    cpu: float
    failing: set[str]


def timed(label: str, count: int, work: Callable[[], set[str]]) -> Cost:
    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    wall_before, cpu_before = time.perf_counter(), cpu()
    failing = work()
    cost = Cost(time.perf_counter() - wall_before, cpu() - cpu_before, failing)
    times = f"{cost.wall:6.1f} s wall {cost.cpu:6.1f} s CPU"
    load = f"load {os.getloadavg()[0]:.1f} on {CORES} cores"
    print(f"{label:8} {count:6} repositories {times} {len(failing):6} failing, {load}", flush=True)
    return cost


def by_conftest(program: str, roots: list[Path], env: dict[str, str]) -> set[str]:
    policy = Path(__file__).resolve().with_suffix(".rego")
    command = [program, "test", "--combine", "--policy", str(policy), *settings(0)]

    def fails(root: Path) -> bool:
        done = subprocess.run(command, cwd=root, env=env, capture_output=True)
        if done.stderr:
            sys.exit(f"conftest: {done.stderr.decode()}")
        return done.returncode == 1

    with ThreadPoolExecutor(CORES) as pool:
        return {root.name for root, bad in zip(roots, pool.map(fails, roots), strict=True) if bad}


def by_enforce(scratch: Path, env: dict[str, str], folders: list[str], peak: list[int]) -> set[str]:
    command = [sys.executable, "-m", "agent_enforce", "--system-root", "home", "fleet", *folders]
    with open(scratch / "out.csv", "w") as out:
        process = subprocess.Popen(
            [*command, "--policy", "policy.yaml", "--format", "csv"],
            cwd=scratch,
            env=env,
            stdout=out,
        )
        while process.poll() is None:
            peak[0] = max(peak[0], resident(process.pid))
            time.sleep(0.02)
    with open(scratch / "out.csv") as out:
        rows = list(csv.DictReader(out))
    if not rows or any(row["outcome"] not in ("failing", "compliant") for row in rows):
        sys.exit("enforce did not judge every repository")
    return {Path(row["path"]).name for row in rows if row["outcome"] == "failing"}


def resident(pid: int) -> int:
    """The peak bytes of a process and of each worker, added up, so shared pages count twice."""
    try:
        workers = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        statuses = [Path(f"/proc/{each}/status").read_text() for each in (pid, *workers)]
    except OSError:
        return 0
    return sum(
        int(size) * 1024 for each in statuses for size in re.findall(r"VmHWM:\s*(\d+)", each)
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--conftest", default="conftest", help="the program")
    parser.add_argument("--repositories", type=int, default=1000, help="and ten times as many")
    options = parser.parse_args()
    program = os.path.abspath(shutil.which(options.conftest) or sys.exit("conftest was not found"))
    small, large, peak = options.repositories, options.repositories * 10, [0]
    with TemporaryDirectory() as name:
        scratch = Path(name)
        write(scratch, {"policy.yaml": POLICY, "home/.gitconfig": ""})
        env = {"PATH": os.environ["PATH"], "HOME": f"{scratch}/home", "GIT_CONFIG_NOSYSTEM": "1"}
        roots = build(scratch, env, small, large)
        theirs = timed("conftest", small, lambda: by_conftest(program, roots, env))
        ours = timed("enforce", small, lambda: by_enforce(scratch, env, ["small"], peak))
        tenfold = timed("enforce", large, lambda: by_enforce(scratch, env, ["small", "rest"], peak))
    speed, growth, megabytes = theirs.cpu / ours.cpu, tenfold.cpu / ours.cpu, peak[0] / 1e6
    targets = {
        "the same repositories fail": theirs.failing == ours.failing,
        f"{speed:.1f}x faster by CPU ({theirs.wall / ours.wall:.1f}x by wall); 5x wanted": speed
        >= 5,
        f"tenfold costs {growth:.1f}x by CPU ({tenfold.wall / ours.wall:.1f}x by wall); "
        "12x allowed": growth <= 12,
        f"peak memory {megabytes:.0f} MB; 500 allowed": 0 < megabytes < 500,
    }
    for target, met in targets.items():
        print("met   " if met else "MISSED", target)
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
