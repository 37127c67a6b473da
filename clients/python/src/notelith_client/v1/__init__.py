"""The messages and gRPC stubs of `notelith.v1`, generated from its proto files."""
