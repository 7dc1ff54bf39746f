"""Fitting a tag head on a frozen model, and the folder that stores it."""
