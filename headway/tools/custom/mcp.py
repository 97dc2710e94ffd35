"""Connects to MCP servers and calls their tools. A server is started once for all the runs of a process."""

import asyncio
import atexit
import json
import os
import re
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from headway.background import wait
from headway.errors import UsageError, require
from headway.tools.custom.adapter import CustomTool, ToolFailed
from headway.tools.custom.outcomes import failure
from headway.tools.custom.values import text_of
from headway.tools.tool import Outcome

_SHAPE = 'It should hold {"mcpServers": {"NAME": {"command": "...", "args": [...]} or {"url": "..."}}}.'
_CLOSING_SECONDS = 6

_servers: dict[str, "Server"] = {}  # used only on the background loop


def from_servers(path: Path, seconds: float) -> list[CustomTool]:
    entries = _read(path)
    os.environ.setdefault("FASTMCP_ENV_FILE", os.devnull)  # FastMCP would read an untrusted .env on import.
    require("fastmcp.mcp_config", "mcp")
    found = wait(_start(entries, seconds))
    count = Counter(custom.name for _, custom in found)
    return [replace(c, name=f"{server}_{c.name}") if count[c.name] > 1 else c for server, c in found]


def _read(path: Path) -> dict[str, dict[str, Any]]:
    try:
        config = json.loads(path.expanduser().read_bytes())
    except (OSError, ValueError) as error:
        raise UsageError(f"The MCP file {path} cannot be read ({error}). {_SHAPE}") from error
    entries = config.get("mcpServers") if isinstance(config, dict) else None
    if not isinstance(entries, dict) or not entries:
        raise UsageError(f"The MCP file {path} names no servers. {_SHAPE}")
    for name, entry in entries.items():
        if not isinstance(entry, dict) or not {"command", "url"} & entry.keys():
            raise UsageError(f"The server '{name}' in {path} has no command or url. {_SHAPE}")
    return {name: entry for name, entry in entries.items() if not entry.get("disabled")}


async def _start(entries: dict[str, dict[str, Any]], seconds: float) -> list[tuple[str, CustomTool]]:
    servers = []
    for name, entry in entries.items():
        key = json.dumps([name, entry, str(Path.cwd())], sort_keys=True)
        if key not in _servers:
            _servers[key] = Server(name, entry)
        servers.append(_servers[key])
    lists = await asyncio.gather(*(server.tools(seconds) for server in servers))
    return [(server.name, tool) for server, tools in zip(servers, lists, strict=True) for tool in tools]


@atexit.register
def close_servers() -> None:
    async def close() -> None:
        await asyncio.gather(*(_servers.popitem()[1].disconnect() for _ in range(len(_servers))))

    if _servers:
        wait(close())


class Server:
    def __init__(self, name: str, entry: dict[str, Any]) -> None:
        self.name = name
        self._entry = entry
        self._client: Any = None
        self._tools: list[CustomTool] | None = None
        self._connecting = asyncio.Lock()
        # A server's log would garble the progress display, and a notebook's stderr is not a real file.
        self._log = tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace")  # noqa: SIM115

    async def tools(self, seconds: float) -> list[CustomTool]:
        if self._tools is None:
            try:
                async with asyncio.timeout(seconds):
                    listed = await (await self._connected()).list_tools()
            except Exception as error:  # The process, the network and the protocol raise different types.
                await self.disconnect()
                raise UsageError(self._why_not_started(error, seconds)) from error
            self._tools = [self._custom_tool(tool) for tool in listed]
        return self._tools

    async def disconnect(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            with suppress(Exception):  # Closing raises the error that ended the connection again.
                await asyncio.wait_for(client.close(), _CLOSING_SECONDS)

    async def _connected(self) -> Any:
        from fastmcp import Client

        async with self._connecting:
            if self._client is None or not self._client.is_connected():
                await self.disconnect()
                self._client = Client(self._transport())
                await self._client.__aenter__()
            return self._client

    def _transport(self) -> Any:
        from fastmcp.mcp_config import RemoteMCPServer, StdioMCPServer

        entry = _expand(self._entry)
        if "command" not in entry:
            return RemoteMCPServer.model_validate(entry).to_transport()
        transport: Any = StdioMCPServer.model_validate(entry).to_transport()
        transport.log_file = self._log
        return transport

    def _custom_tool(self, tool: Any) -> CustomTool:
        async def call(args: dict[str, Any]) -> object:
            return _value(await self._call(tool.name, args), tool.name, args)

        read_only = bool(tool.annotations and tool.annotations.read_only_hint)
        return CustomTool(tool.name, tool.description or tool.name, tool.input_schema, call, read_only)

    async def _call(self, name: str, args: dict[str, Any]) -> Any:
        from mcp import MCPError
        from mcp.types import CONNECTION_CLOSED, INVALID_PARAMS

        try:
            return await (await self._connected()).call_tool_mcp(name, args)
        except MCPError as error:
            if error.code == INVALID_PARAMS:
                raise ToolFailed(Outcome("bad_arguments", str(error))) from error
            if error.code != CONNECTION_CLOSED:
                raise ToolFailed(failure(name, args, str(error))) from error
            await self.disconnect()
            detail = f"The MCP server '{self.name}' stopped. The next call starts it afresh."
            raise ToolFailed(Outcome("broken", detail)) from error

    def _why_not_started(self, error: Exception, seconds: float) -> str:
        if isinstance(error, TimeoutError):
            return f"The MCP server '{self.name}' was not ready in {seconds:g} s. Raise --tool-timeout."
        self._log.seek(0)
        said = self._log.read()[-500:].strip()
        reason = "its entry has a value of the wrong type" if hasattr(error, "errors") else str(error)
        message = f"The MCP server '{self.name}' did not start: {reason}. Check its entry in the MCP file."
        return f"{message} It said: {said}" if said else message


def _expand(value: Any) -> Any:
    """The entry with each ${NAME} taken from the environment, which keeps keys out of the file."""
    if isinstance(value, dict):
        return {key: _expand(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_expand(item) for item in value]
    return re.sub(r"\$\{(\w+)\}", _variable, value) if isinstance(value, str) else value


def _variable(match: re.Match[str]) -> str:
    if match[1] not in os.environ:
        raise UsageError(f"the variable {match[1]} is not set")
    return os.environ[match[1]]


def _value(result: Any, name: str, args: dict[str, Any]) -> object:
    blocks = [block.model_dump(mode="json") for block in result.content]
    if result.is_error:
        raise ToolFailed(failure(name, args, text_of(blocks or "The tool failed and gave no reason.")))
    value = result.structured_content
    if isinstance(value, dict) and [*value] == ["result"]:  # Servers wrap a non-object value so.
        value = value["result"]
    # The content blocks are meant for a model, but a structured list is better, as it can become a table.
    return value if isinstance(value, list) or not blocks else blocks
