"""Make the calls that arrive on stdin with Mem0's Python clients, in their own environment."""

import asyncio
import inspect
import json
import sys

from mem0 import AsyncMemoryClient, MemoryClient
from mem0.client.types import AddMemoryOptions

loop = asyncio.new_event_loop()
clients = {}


def call(kind, host, key, method, arguments, options):
    if (kind, key) not in clients:
        client = AsyncMemoryClient if kind == "async" else MemoryClient
        clients[kind, key] = client(api_key=key, host=host)
    if "options" in options:
        options["options"] = AddMemoryOptions(**options["options"])
    reply = getattr(clients[kind, key], method)(*arguments, **options)
    return loop.run_until_complete(reply) if inspect.isawaitable(reply) else reply


for line in sys.stdin:
    try:
        answer = {"reply": call(**json.loads(line))}
    except Exception as error:
        answer = {"error": f"{type(error).__name__}: {error}"}
    print(json.dumps(answer), flush=True)
