"""The frozen models that a tag head can be grafted on: finding, describing and loading them."""
