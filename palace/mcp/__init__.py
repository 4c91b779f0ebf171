"""The MCP server: thin tools over the library."""
