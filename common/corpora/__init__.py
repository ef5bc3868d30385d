"""Corpora as tasks, and as TensorFlow Datasets."""
