"""From the scores of a gloss head to probabilities and answers."""
