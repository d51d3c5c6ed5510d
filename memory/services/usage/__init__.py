"""Count requests and use, hold them to their limits, and report them."""
