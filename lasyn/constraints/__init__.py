"""What a translation must satisfy, as automata over tags and words."""
