"""Lines, subwords, vocabularies and tag sets."""
