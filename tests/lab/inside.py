"""The isolated process: reads one job, puts its question to a driver, prints the reply."""

import json
import os
import sys
from pathlib import Path

from .drivers import DRIVERS
from .errors import Inconclusive


def main() -> None:
    if os.getpid() != 1:
        sys.exit("drivers write to the home folder and /etc, so they run only under isolation")
    job = json.load(sys.stdin)
    driver = DRIVERS[job["release"]](Path(job["executable"]), Path(job["folder"]), job["env"])
    try:
        reply = {"answer": getattr(driver, job["question"])(*job["arguments"])}
    except Inconclusive as error:
        reply = {"inconclusive": f"{error}; the agent's last output:\n{driver.output()[-1500:]}"}
    json.dump(reply, sys.stdout)


if __name__ == "__main__":
    main()
