"""What both models need: data, scoring and training."""
