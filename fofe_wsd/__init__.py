"""The FOFE pseudo language model and its sense classifiers (Zhu, Xu and Jiang)."""
