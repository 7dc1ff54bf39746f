"""A segment's way from source to translation: a file for each step. `run` has their order."""
