"""The framework that RPC handlers run in: views, changes, callers, scripts and access checks."""
