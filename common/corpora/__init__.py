"""Sense-annotated corpora: the record type, readers and splits."""
