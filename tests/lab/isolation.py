"""Keep a run away from this machine's environment, home, /etc, network and processes."""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

TIMEOUT = 180
# What programs need in order to start. No agent keeps settings in these.
BORROWED_FROM_ETC = ("alternatives", "group", "ld.so.cache", "os-release", "ssl/certs")
# This needs real root. In a user namespace Gemini CLI would skip its system settings, because
# root would not own "/", and Codex's sandbox can fail to start.
UNSHARE = ("unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
ENTER = """
ip link set lo up
mount --bind "$1" /etc
mount --bind "$2" "$3"
shift 3
exec "$@"
"""


def run(module: str, root: Path, stdin: str, keep: bool = False) -> str:
    """Run a module as process 1 on a copy of the scene, and return what it prints.

    When it ends, the kernel ends everything that it started.
    """
    root = root.resolve()
    with tempfile.TemporaryDirectory(prefix="lab-") as scratch:
        etc, copy, temp = (Path(scratch, name) for name in ("etc", "scene", "tmp"))
        _build_etc(etc, root)
        copy = root if keep else shutil.copytree(root, copy, symlinks=True)
        (copy / "home").mkdir(exist_ok=True)
        temp.mkdir()
        python = [sys.executable, "-B", "-m", module]
        done = subprocess.run(
            [*UNSHARE, "sh", "-ec", ENTER, "isolate", etc, copy, root, *python],
            cwd=Path(__file__).parents[module.count(".")],
            env={
                "HOME": str(root / "home"),
                "PATH": search_path(),
                # Agents trust their temporary folder, so the scene must lie outside it.
                "TMPDIR": str(temp),
            },
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=TIMEOUT,
            check=False,
        )
    if done.returncode:
        raise RuntimeError(f"the isolated run exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


@cache
def refusal() -> str | None:
    """What the system says against making the namespaces, if anything."""
    done = subprocess.run(
        [*UNSHARE, "ip", "link", "set", "lo", "up"],
        env={"PATH": search_path()},
        capture_output=True,
        text=True,
        check=False,
    )
    return (done.stderr.strip() or f"exit {done.returncode}") if done.returncode else None


def search_path() -> str:
    # `ip` lives in sbin, which an ordinary user's PATH may lack.
    return os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/sbin"])


def _build_etc(etc: Path, root: Path) -> None:
    """The copies keep the scene's modes and belong to root, who makes them."""
    if (root / "etc").is_dir():
        shutil.copytree(root / "etc", etc, symlinks=True)
    etc.mkdir(exist_ok=True)
    etc.chmod(0o755)
    for name in BORROWED_FROM_ETC:
        source = Path("/etc", name)
        if source.is_dir():
            shutil.copytree(source, etc / name, symlinks=True, dirs_exist_ok=True)
        elif source.exists():
            shutil.copy(source, etc / name)
    (etc / "hosts").write_text("127.0.0.1 localhost\n")
    # A shell that is not given HOME finds its start-up files through passwd.
    (etc / "passwd").write_text(f"root:x:0:0:root:{root / 'home'}:/bin/bash\n")
