"""One interface for a model, with our own kind and the grafted kind behind it."""
