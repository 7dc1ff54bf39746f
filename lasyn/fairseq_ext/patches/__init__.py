"""Patches for faults of fairseq. Importing this applies them to the whole process.

Each patch's docstring states the fault that it mends, and each has a test.
"""

from lasyn.fairseq_ext.patches import checkpoints, commands, decoding, training  # noqa: F401
