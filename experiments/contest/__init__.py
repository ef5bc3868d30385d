"""Several systems scored side by side on one gold standard."""
