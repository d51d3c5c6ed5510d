"""`quoth mcp`: MCP over stdio, passed on to a Quoth server."""
