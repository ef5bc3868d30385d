"""FOFE codes, and the rows of text that they are computed over."""
