"""A search over whole words: patterns on grafted models, and the controls that keep the meaning."""
