"""Applying the fast model, in NumPy. `fofe_wsd.fast` trains it."""

COMPACT = "compact.npz"  # all of the model but its inventory
