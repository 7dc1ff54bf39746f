"""Search over words and tags, and the controls that steer it."""
