"""Training on Keras's JAX backend, which is the way to a TPU. TensorFlow only feeds the data."""
