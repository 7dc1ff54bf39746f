"""Nouns, adjectives, determiners and pronouns: the words that have gender, number and case."""
