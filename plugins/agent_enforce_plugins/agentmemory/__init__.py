"""agentmemory, a memory server that agents feed through hooks and MCP."""

from agent_enforce.api import Signs, Tool, deferred, hookimpl

AGENTMEMORY = Tool(
    id="agentmemory",
    name="agentmemory",
    proven=("0.9.29",),
    evidence="its engine was not run, so bind addresses rest on its source",
    signs=Signs(
        home=(".agentmemory",),
        commands=("agentmemory",),
        variables=("AGENTMEMORY_URL", "AGENTMEMORY_SECRET"),
        packages=("@agentmemory/agentmemory",),
    ),
    load=deferred(f"{__name__}.layers", "load"),
    package=__name__,
)


@hookimpl
def enforce_tools() -> list[Tool]:
    return [AGENTMEMORY]
