"""The models that fairseq builds and trains."""
