"""`downwind mcp`. `server.py` speaks the protocol, and the tools run in the worker."""
