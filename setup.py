"""Kept for fairseq users' habits; the metadata lives in pyproject.toml."""

from setuptools import setup

setup()
