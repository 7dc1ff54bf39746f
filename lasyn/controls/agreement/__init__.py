"""One word's features change, and the words that depend on it follow: gender, and terms."""
