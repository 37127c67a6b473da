"""Notelith. Its public surface is the command line and the gRPC API; this package is private."""
