"""Encoder-decoders behind the one interface that the search uses."""
