"""Serves an installed signal-mcp over stateless HTTP, as signal-mcp-remote does.

Arguments: the port, signal-cli's RPC address and the account. Without them, it
only makes signal-mcp's tables.
"""

import asyncio
import sys

import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from signal_mcp import client, server, store


async def serve(port, daemon, account):
    server._client = client.SignalClient(account=account, daemon_url=daemon)
    # The benchmark times a send, and not the wait after 20 of them.
    server._client._rate_limiter = client._RateLimiter(rate=1000)
    sessions = StreamableHTTPSessionManager(server.app, json_response=True, stateless=True)
    config = uvicorn.Config(
        sessions.handle_request, host="127.0.0.1", port=int(port),
        interface="asgi3", lifespan="off", log_level="error",
    )
    async with sessions.run():
        await uvicorn.Server(config).serve()


store.init_db()
if sys.argv[1:]:
    asyncio.run(serve(*sys.argv[1:]))
