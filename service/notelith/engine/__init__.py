"""What each RPC does, between a request and the store."""
