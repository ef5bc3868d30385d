"""pywsd's side of the comparisons. It runs as a script, in a Python that has pywsd.

Standard input is JSON: "texts" to tag, and "questions" of (sentence, lemma, part of speech).
"""

import importlib.metadata
import json
import sys
import time
from typing import Any


def name(synset: Any) -> str:
    return f"{synset.pos().replace('s', 'a')}{int(synset.offset())}" if synset else ""


def main() -> None:
    from pywsd import disambiguate
    from pywsd.lesk import simple_lesk

    job: dict[str, Any] = json.load(sys.stdin)
    disambiguate("A sentence to warm up on.")
    start = time.perf_counter()
    tagged = [disambiguate(text) for text in job.get("texts", ())]
    answers = [simple_lesk(*question) for question in job.get("questions", ())]
    result = {
        "seconds": time.perf_counter() - start,
        "version": importlib.metadata.version("pywsd"),
        "tagged": [[(token, name(synset)) for token, synset in text] for text in tagged],
        "answers": [*map(name, answers)],
    }
    print("\n" + json.dumps(result))


if __name__ == "__main__":
    main()
