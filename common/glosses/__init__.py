"""The gloss head: a sense is a vector made from its gloss, so any sense can be chosen."""
