"""The official MCP client, for tests that are not async."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client


class McpAgent:
    def __init__(self, url, key, *, mode="auto"):
        self.url, self.key, self.mode = url, key, mode

    def session(self, work):
        """Connect, and give what the coroutine function `work` makes of the client."""

        async def connect():
            headers = {"Authorization": f"Bearer {self.key}"}
            async with (
                # Plain HTTP: without `verify`, each client would load the certificate authorities for nothing.
                httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False, verify=False) as http,
                mcp.Client(streamable_http_client(self.url, http_client=http), mode=self.mode) as client,
            ):
                return await work(client)

        with ThreadPoolExecutor(1) as thread:  # this thread may be running Playwright's loop
            return thread.submit(asyncio.run, connect()).result()

    def tools(self):
        return {tool.name: tool for tool in self.session(lambda client: client.list_tools()).tools}

    def call(self, tool, **arguments):
        return self.session(lambda client: client.call_tool(tool, arguments))
