"""From raw parallel text to pieces with tags."""
