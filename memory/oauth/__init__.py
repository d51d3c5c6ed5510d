"""OAuth for `/mcp`, on oauthlib. What it stores is in `accounts.connections`."""
