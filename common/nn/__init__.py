"""Keras layers that both models use."""
