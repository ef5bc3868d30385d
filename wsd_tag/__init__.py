"""WordNet 3.0 senses for English text.

import wsd_tag

for word in wsd_tag.load().tag("She paid the money into the bank."):
    print(word.text, word.sense_key)
"""

from wsd_tag.errors import WsdError
from wsd_tag.replacements import adapted_lesk, cosine_lesk, disambiguate, lesk, simple_lesk
from wsd_tag.tagging.examples import Example
from wsd_tag.tagging.spans import Span
from wsd_tag.tagging.tagger import Tagger, load
from wsd_tag.tagging.words import Sense, Word, Words

__all__ = [
    "Example",
    "Sense",
    "Span",
    "Tagger",
    "Word",
    "Words",
    "WsdError",
    "adapted_lesk",
    "cosine_lesk",
    "disambiguate",
    "lesk",
    "load",
    "simple_lesk",
]
__version__ = "0.3.0"
