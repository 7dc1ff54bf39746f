"""Compiled kernels for inference on x86 CPUs, each beside its C source.

They are optional. Whoever calls one asks `library.suits` first, and otherwise uses torch.
"""
