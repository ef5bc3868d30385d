"""The file formats of corpora and key files."""
