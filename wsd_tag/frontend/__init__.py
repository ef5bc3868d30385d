"""The front end: it finds the words of a text, with their lemmas and parts of speech."""
