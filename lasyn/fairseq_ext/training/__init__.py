"""Regularised EM under fairseq's trainer."""
