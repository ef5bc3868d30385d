"""The hierarchical co-attention network (Luo et al.)."""
