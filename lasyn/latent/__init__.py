"""The latent heads and their losses."""
