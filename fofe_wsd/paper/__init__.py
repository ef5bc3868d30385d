"""The FOFE paper's pseudo language model and its sense classifiers."""
