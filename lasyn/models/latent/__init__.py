"""Our own models, which are trained with the latent: the network, its head and its loss."""
