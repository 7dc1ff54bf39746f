"""Output files: their names, the overwrite rule, and galleries."""
