"""Knowledge about words: senses, vectors and vocabularies."""
