"""Context and glosses matched over a pretrained transformer."""
