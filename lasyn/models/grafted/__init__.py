"""A frozen base with a tag head on top."""
