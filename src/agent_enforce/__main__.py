import sys

from agent_enforce.cli.main import main

sys.exit(main())
