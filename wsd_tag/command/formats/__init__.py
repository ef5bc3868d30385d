"""The forms in which the command prints its words."""
