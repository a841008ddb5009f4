"""The MCP and HTTP servers."""
