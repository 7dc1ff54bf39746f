"""Whole files: their prose is taken out, and its translation is put back among the same bytes.

A format (`formats/`) reads a file into tokens. `prose` cuts those into stretches, each of which is
translated whole. `document` holds what all formats share, and `run` does files and folders.
"""
