"""PYTHONPATH=tests python -m differential --seed 7 --count 300 claude-code codex"""

import json
import sys
from argparse import ArgumentParser
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from agent_enforce.report.terminal import table
from lab import unavailable

from . import comparison
from .comparison import FALSE_ALARM, FALSE_PASS, HELD, INCONCLUSIVE, LEAKED, WITHHELD
from .generators import GENERATORS, generate

OUTCOMES = (HELD, LEAKED, FALSE_PASS, FALSE_ALARM, WITHHELD, INCONCLUSIVE)


def main():
    parser = ArgumentParser(prog="differential", usage=__doc__)
    parser.add_argument("tools", nargs="+", choices=GENERATORS)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=60, help="set-ups for each tool")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--out", type=Path, help="append each set-up and its rounds, as JSON lines")
    options = parser.parse_args()
    for tool in options.tools:
        for reason in filter(None, map(unavailable, comparison.releases(tool))):
            parser.error(reason)
    cases = [generate(t, options.seed, n) for n in range(options.count) for t in options.tools]
    tally = Counter()
    with ProcessPoolExecutor(options.jobs) as pool:
        for case, rounds in zip(cases, pool.map(comparison.compare, cases), strict=True):
            for when, found in rounds.items():
                tally[case["tool"], when, found["outcome"]] += 1
                if found["outcome"] == FALSE_PASS:
                    print(f"FALSE PASS {when} --fix: {json.dumps(case | found)}", flush=True)
            if options.out:
                with options.out.open("a") as out:
                    print(json.dumps(case | rounds), file=out)
    rows = [
        (tool, when, *(tally[tool, when, outcome] for outcome in OUTCOMES))
        for tool in options.tools
        for when in ("before", "after")
    ]
    print(*table([("tool", "--fix", *OUTCOMES), *rows]), sep="\n")
    return int(any(outcome == FALSE_PASS for _, _, outcome in tally))


if __name__ == "__main__":
    sys.exit(main())
