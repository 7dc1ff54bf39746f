"""`lasyn evaluate`: scores of quality and diversity, and whether controls were obeyed."""
