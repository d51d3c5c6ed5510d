"""The MCP tools, as thin adapters over the services. Only `server` imports the slow SDK."""
