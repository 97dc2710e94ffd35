"""The tools, the services behind them, and the runner that calls them."""
