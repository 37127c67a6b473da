"""The gRPC client, and what it shares with the server: addresses, TLS and error statuses."""
