pytest_plugins = ["agent_enforce.testing"]
