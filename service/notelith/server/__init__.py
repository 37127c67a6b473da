"""The gRPC server: a supervisor, the fronts that answer calls, and the processes behind them."""
