"""The store as MCP tools. Each is a thin caller of the RPCs, and has its caller's rights."""
