"""Scoring a run beside the unchanged input and the cheapest trick."""
