"""What a search must satisfy, as automata over tags and pieces."""
