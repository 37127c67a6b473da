"""The gRPC server, its processes, and the caller that reaches it."""

import os

# gRPC's core logs to standard error what we already report as errors. It reads this on import.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
