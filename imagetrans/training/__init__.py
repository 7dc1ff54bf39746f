"""Training runs: how they start, the one loop, and what it shows."""
