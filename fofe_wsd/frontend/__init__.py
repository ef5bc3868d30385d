"""Training the front end that `wsd_tag.frontend` applies."""
