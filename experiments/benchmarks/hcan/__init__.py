"""HCAN's contenders, and the ratios between them."""
