"""A front: the part of a server process that takes gRPC calls and routes them."""
