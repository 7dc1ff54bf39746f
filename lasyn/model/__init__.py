"""The latent head and the Transformer around it."""
