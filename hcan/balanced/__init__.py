"""Training the balanced model, which `wsd_tag.balanced` applies."""
