"""The gRPC server: a supervisor, the fronts that accept calls, and the processes behind them."""
