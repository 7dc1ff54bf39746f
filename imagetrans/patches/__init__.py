"""Patch synthesis: rebuilding a picture from pieces of paintings. It needs no torch."""
