"""WordNet 3.0 senses for English text.

import wsd_tag

for word in wsd_tag.load().tag("She paid the money into the bank."):
    print(word.text, word.sense_key)
"""

from wsd_tag.errors import WsdError
from wsd_tag.replacements import disambiguate, lesk
from wsd_tag.tagging.tagger import Tagger, load
from wsd_tag.tagging.words import Sense, Word

__all__ = ["Sense", "Tagger", "Word", "WsdError", "disambiguate", "lesk", "load"]
__version__ = "0.3.0"
