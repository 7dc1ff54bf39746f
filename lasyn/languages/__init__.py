"""Language files, their schema, and the forms of words. Nothing here imports torch."""
