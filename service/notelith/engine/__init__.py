"""The frame that every RPC runs in: views, changes, callers, scripts and access checks."""
