"""Messages generated from `proto/` by `make stubs`."""
