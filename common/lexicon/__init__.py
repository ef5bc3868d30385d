"""WordNet's files, and word vectors."""
