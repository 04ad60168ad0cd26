"""An all-repos autofixer: run `enforce --fix` where `enforce fleet` finds a failure it can fix.

The policy is $ENFORCE_POLICY, as a git source or an absolute path. See docs/fleet.md.
"""

import argparse
import json
import subprocess

from all_repos import autofix_lib
from all_repos.config import Config


def enforce(*arguments: str) -> str:
    done = subprocess.run(["enforce", *arguments], stdout=subprocess.PIPE, text=True)
    if done.returncode != 1:  # failures may remain, for a person to fix
        done.check_returncode()
    return done.stdout


def find_repos(config: Config) -> list[str]:
    runs = json.loads(enforce("fleet", config.output_dir, "--format", "json"))["runs"]
    failing = [run for run in runs if run["outcome"] == "failing"]
    return [run["path"] for run in failing if any(each["fix"] for each in run["results"])]


def apply_fix() -> None:
    print(enforce("--scope", "repo", "--fix"))
    autofix_lib.run("git", "add", "--all")  # all-repos alone would leave new files out


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    autofix_lib.add_fixer_args(parser)
    repos, config, commit, settings = autofix_lib.from_cli(
        parser.parse_args(),
        find_repos=find_repos,
        msg="Bring coding agents' settings in line with the policy",
        branch_name="enforce",
    )
    autofix_lib.fix(
        repos, apply_fix=apply_fix, config=config, commit=commit, autofix_settings=settings
    )
