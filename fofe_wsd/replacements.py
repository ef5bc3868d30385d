"""Stand-ins for `nltk.wsd.lesk` and `pywsd.disambiguate`, answered by the shipped model."""

import functools
import itertools
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from common.errors import WsdError

if TYPE_CHECKING:
    from common.tagging.tagger import Tagger

_SKIPPED, _UNKNOWN = "#STOPWORD/PUNCTUATION#", "#NOT_IN_WN#"  # pywsd's marks


@functools.cache
def _tagger() -> Tagger:
    from fofe_wsd import load

    return load()


def lesk(
    context_sentence: Iterable[str],
    ambiguous_word: str,
    pos: str | None = None,
    synsets: Iterable[Any] | None = None,
    lang: str = "eng",
) -> Any:
    """NLTK's `Synset` for the word's first occurrence in the context, or None if it has none.

    Unlike NLTK's, the part of speech "a" includes satellite adjectives.
    """
    if lang != "eng":
        raise WsdError(f"{lang}: only English (eng) can be tagged")
    text = context_sentence if isinstance(context_sentence, str) else " ".join(context_sentence)
    text, start, end = _found(text, ambiguous_word)
    fitting = {None: "nvasr", "": "nvasr", "a": "as"}.get(pos, str(pos))
    if synsets is None:
        word = _tagger().tag_span(text, start, end, pos or None)
        ranked = (sense.synset for sense in (word.alternatives if word else ()))
        return next((synset for synset in ranked if synset.pos() in fitting), None)
    allowed = {synset.name(): synset for synset in synsets if synset.pos() in fitting}
    for own in dict.fromkeys([pos or None, *(synset.pos() for synset in allowed.values())]):
        word = _tagger().tag_span(text, start, end, own)
        for sense in word.alternatives if word else ():
            if sense.synset_name in allowed:
                return allowed[sense.synset_name]
    return next(iter(allowed.values()), None)


def _found(text: str, word: str) -> tuple[str, int, int]:
    """The text and the word's span: as written, else inflected, else added at the end."""
    parts = word.replace("_", " ").split()
    pattern = r"[\s_]+".join(map(re.escape, parts))
    if match := re.search(rf"(?<!\w){pattern}(?!\w)", text, re.IGNORECASE):
        return text, *match.span()
    for tagged in _tagger().tag(text):
        if tagged.lemma == "_".join(parts).lower():
            return text, tagged.start, tagged.end
    return f"{text}\n\n{word}", len(text) + 2, len(text) + 2 + len(word)


def disambiguate(
    sentence: str,
    algorithm: Any = None,
    context_is_lemmatized: bool = False,
    similarity_option: str = "path",
    keepLemmas: bool = False,  # noqa: N803
    prefersNone: bool = True,  # noqa: N803
    from_cache: bool = True,
    tokenizer: Callable[[str], Iterable[str]] | None = None,
) -> list[tuple[Any, ...]]:
    """(token, NLTK's `Synset` or None) for each token; with `keepLemmas`, its lemma in between.

    Each token of a multiword entry gets the entry's synset. The arguments that choose among
    pywsd's algorithms have no effect.
    """
    tokens = list((tokenizer or _treebank_tokens)(sentence))
    words = {i: word for word in _tagger().tag_tokens(tokens) for i in range(word.start, word.end)}
    tagged = []
    for i, token in enumerate(tokens):
        if word := words.get(i):
            lemma, synset = word.lemma, word.synset
        else:
            lemma, synset = token.lower(), None if prefersNone else _mark(token)
        tagged.append((token, lemma, synset) if keepLemmas else (token, synset))
    return tagged


def _treebank_tokens(text: str) -> list[str]:
    from nltk.tokenize import NLTKWordTokenizer

    from common.tagging.frontend import passage_of

    passage, tokenizer = passage_of(text), NLTKWordTokenizer()
    starts = passage.starts[[*itertools.accumulate(passage.lengths[:-1])]].tolist()
    cuts = [start - (text[start - 1] in "\"“'‘") for start in starts]  # an opening quote
    parts = (text[start:end] for start, end in itertools.pairwise([0, *cuts, len(text)]))
    return [token for part in parts for token in tokenizer.tokenize(part.strip())]


def _mark(token: str) -> str:
    from common.lexicon.vocabulary import UNKNOWN
    from common.tagging.frontend import shipped

    frequent = shipped().featurize.shapes.ids([token.lower()]) != [UNKNOWN]
    known = frequent or _tagger().tag_span(token, 0, len(token))
    return _SKIPPED if known or not any(map(str.isalnum, token)) else _UNKNOWN
