"""Applying the balanced model, on CTranslate2. `hcan.balanced` trains it."""

EXPORTED = "balanced.npz"  # all of the model but its inventory
