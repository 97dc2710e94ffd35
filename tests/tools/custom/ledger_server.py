"""A real MCP server: over stdio, or over HTTP on the listening socket whose descriptor is given."""

import os
import socket
import sys

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

server = MCPServer("ledger")
entries = []


@server.tool()
def enter(amount: int) -> int:
    """Enter an amount and give the balance."""
    entries.append(amount)
    return sum(entries)


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def branches() -> list[dict]:
    return [{"city": "Oslo", "staff": 3}, {"city": "Lima", "staff": 5}]


@server.tool()
def owner() -> str:
    return os.environ.get("OWNER", "nobody")


@server.tool()
def process() -> int:
    return os.getpid()


@server.tool()
def refuse() -> str:
    raise ToolError("The ledger is closed.")


@server.tool()
async def hang() -> str:
    await anyio.sleep_forever()


@server.tool()
def crash() -> str:
    os._exit(1)


if __name__ == "__main__":
    if sys.argv[1:]:
        import uvicorn

        config = uvicorn.Config(server.streamable_http_app(), log_level="error")
        uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
    else:
        server.run()
