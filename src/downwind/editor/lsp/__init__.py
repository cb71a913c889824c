"""`downwind lsp`. `server.py` speaks the protocol, and the rest runs in the worker."""
