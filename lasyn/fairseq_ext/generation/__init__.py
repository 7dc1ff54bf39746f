"""Our search inside fairseq-generate and fairseq-interactive."""
