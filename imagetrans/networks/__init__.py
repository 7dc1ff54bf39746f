"""Networks and layers that the methods are built from."""
