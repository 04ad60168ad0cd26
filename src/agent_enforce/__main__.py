"""The process around the command line."""

import gc
import sys


def run() -> None:
    # A check makes few cycles, and looking for them, on the way in and out, is a sixth of its time.
    gc.set_threshold(200_000)
    from agent_enforce.cli.main import main

    code = main()
    gc.freeze()
    sys.exit(code)


if __name__ == "__main__":
    run()
