"""The tagger: from texts to words with senses, with any model."""
