"""What a kind of model declares, and the course that any run takes."""
