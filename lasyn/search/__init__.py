"""Beam search and sampling over words and tags."""
