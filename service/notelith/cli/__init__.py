"""The command line: thin callers of the RPCs, in this process or through a server."""
