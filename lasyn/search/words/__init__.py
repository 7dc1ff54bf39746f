"""The beam in which guides judge whole words."""
