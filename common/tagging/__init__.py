"""From raw text to words with senses: the front end that every model shares."""
