"""The MCP client. Only `connection` imports the SDK, which is slow to load."""
