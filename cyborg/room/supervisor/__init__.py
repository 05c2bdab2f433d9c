"""Takes a session from its checks to its end, and goes on with one that stopped."""
