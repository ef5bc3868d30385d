"""Stand-ins for `nltk.wsd.lesk` and pywsd's functions.

Each also takes a `model`: a `Tagger`, or what `load` takes.
"""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from wsd_tag.errors import WsdError
from wsd_tag.frontend.analysis import shipped
from wsd_tag.frontend.text import Tokens
from wsd_tag.tagging.synsets import nltk_synsets
from wsd_tag.tagging.tagger import Tagger, load
from wsd_tag.tagging.threads import forks_held_back
from wsd_tag.tagging.words import Sense
from wsd_tag.tokens import locate
from wsd_tag.vocabulary import UNKNOWN

# pywsd's marks for a token without a synset.
_SKIPPED = "#STOPWORD/PUNCTUATION#"
_UNKNOWN = "#NOT_IN_WN#"
_OPENING_QUOTES = "\"“'‘"
# For each `pos` that `lesk` knows, those of NLTK's synsets that fit it.
_SYNSET_POS = {None: "nvasr", "n": "n", "v": "v", "a": "as", "s": "s", "r": "r"}
_kept_tagger = functools.lru_cache(4)(load)
type ModelChoice = Tagger | str | Path | None


def _tagger(model: ModelChoice) -> Tagger:
    return model if isinstance(model, Tagger) else _kept_tagger(model)


def lesk(
    context_sentence: Iterable[str],
    ambiguous_word: str,
    pos: str | None = None,
    synsets: Iterable[Any] | None = None,
    lang: str = "eng",
    *,
    model: ModelChoice = None,
) -> Any:
    """NLTK's `Synset` for the word's first occurrence in the context, or None if it has none.

    Unlike NLTK's, the part of speech "a" includes satellite adjectives.
    """
    if lang != "eng":
        raise WsdError(f"{lang}: only English (eng) can be tagged")
    if pos and pos not in _SYNSET_POS:  # such as a Penn Treebank tag, which no synset has
        return None
    pos = pos or None
    fitting = _SYNSET_POS[pos]
    text = context_sentence if isinstance(context_sentence, str) else " ".join(context_sentence)
    tagger = _tagger(model)
    with forks_held_back():
        if synsets is not None:
            offered = [synset for synset in synsets if synset.pos() in fitting]
            return _likeliest_of(tagger, offered, text, ambiguous_word, pos)
        for sense in _ranked_senses(tagger, text, ambiguous_word, pos):
            if sense.synset.pos() in fitting:
                return sense.synset
        # NLTK takes off endings more freely than the tagger does.
        others = (synset for synset in nltk_synsets(ambiguous_word) if synset.pos() in fitting)
        return next(others, None)


def _likeliest_of(tagger: Tagger, synsets: list[Any], text: str, word: str, pos: str | None) -> Any:
    """The first of `synsets` stands in if none of them is a sense of the word."""
    if not synsets:
        return None
    by_name = {synset.name(): synset for synset in synsets}
    for tried_pos in dict.fromkeys([pos, *(synset.pos() for synset in synsets)]):
        for sense in _ranked_senses(tagger, text, word, tried_pos):
            if sense.synset_name in by_name:
                return by_name[sense.synset_name]
    return synsets[0]


def _ranked_senses(tagger: Tagger, text: str, word: str, pos: str | None) -> list[Sense]:
    for occurrence in _occurrences(tagger, text, word, pos):
        if tagged := tagger.tag_span(*occurrence, pos):
            return tagged.alternatives
    return []


def _occurrences(
    tagger: Tagger, text: str, word: str, pos: str | None
) -> Iterator[tuple[str, int, int]]:
    """Texts, with the word's span: first as written, then inflected, then added at the end."""
    pieces = word.replace("_", " ").split()
    if not pieces:
        return
    tokens = locate(text)
    pattern = r"[\s_]+".join(map(re.escape, pieces))
    for match in re.finditer(rf"(?<!\w){pattern}(?!\w)", text, re.IGNORECASE):
        is_whole_tokens = match.start() in tokens.starts and match.end() in tokens.ends
        if is_whole_tokens:  # the "can" of "can't" is not
            yield text, match.start(), match.end()
            break

    lemma = "_".join(pieces).lower()
    for tagged in tagger.tag(text):
        if tagged.lemma == lemma and pos in (None, *_SYNSET_POS[tagged.pos]):
            yield text, tagged.start, tagged.end
            break

    extended = f"{text}\n\n{word}"
    yield extended, len(extended) - len(word), len(extended)


def simple_lesk(
    context_sentence: str,
    ambiguous_word: str,
    pos: str | None = None,
    lemma: bool = True,
    stem: bool = False,
    hyperhypo: bool = True,
    stop: bool = True,
    context_is_lemmatized: bool = False,
    nbest: bool = False,
    keepscore: bool = False,
    normalizescore: bool = False,
    from_cache: bool = True,
    *,
    model: ModelChoice = None,
) -> Any:
    """NLTK's `Synset`, or None. With `keepscore` it is (probability, `Synset`).

    `nbest` gives a list of all the word's, the likeliest first. The other options have no effect.
    """
    scored = _scored_synsets(_tagger(model), context_sentence, ambiguous_word, pos)
    if not scored:
        return None
    answers = scored if keepscore else [synset for _, synset in scored]
    return answers if nbest else answers[0]


adapted_lesk = simple_lesk


def cosine_lesk(
    context_sentence: str,
    ambiguous_word: str,
    pos: str | None = None,
    lemma: bool = True,
    stem: bool = True,
    hyperhypo: bool = True,
    stop: bool = True,
    context_is_lemmatized: bool = False,
    nbest: bool = False,
    from_cache: bool = True,
    keepscore: bool = False,
    *,
    model: ModelChoice = None,
) -> Any:
    """As `simple_lesk`, except that `nbest` always comes with the scores, as pywsd's does."""
    keepscore = keepscore or nbest
    return simple_lesk(
        context_sentence, ambiguous_word, pos, nbest=nbest, keepscore=keepscore, model=model
    )


@forks_held_back()
def _scored_synsets(
    tagger: Tagger, text: str, word: str, pos: str | None
) -> list[tuple[float, Any]]:
    """As in pywsd, a `pos` that the word can't have is ignored.

    Without one, the synsets of its other parts of speech come last, with a probability of 0.
    """
    synsets = nltk_synsets(word.replace(" ", "_"))
    fitting = [synset for synset in synsets if synset.pos() in _SYNSET_POS.get(pos or None, "")]
    senses = _ranked_senses(tagger, text, word, pos or None if fitting else None)
    scored = {sense.synset: sense.probability for sense in senses}
    others = [synset for synset in dict.fromkeys(fitting or synsets) if synset not in scored]
    return [(scored.get(synset, 0.0), synset) for synset in [*scored, *others]]


def disambiguate(
    sentence: str,
    algorithm: Any = None,
    context_is_lemmatized: bool = False,
    similarity_option: str = "path",
    keepLemmas: bool = False,  # noqa: N803
    prefersNone: bool = True,  # noqa: N803
    from_cache: bool = True,
    tokenizer: Callable[[str], Iterable[str]] | None = None,
    *,
    model: ModelChoice = None,
) -> list[tuple[Any, ...]]:
    """(token, NLTK's `Synset` or None) for each token; with `keepLemmas`, its lemma in between.

    Each token of a multiword entry gets the entry's synset. The arguments that choose among
    pywsd's algorithms have no effect.
    """
    tokens = list((tokenizer or _treebank_tokens)(sentence))
    tagger = _tagger(model)
    words = tagger.tag_tokens(tokens)
    word_at = {place: word for word in words for place in range(word.start, word.end)}
    tagged = []
    for place, token in enumerate(tokens):
        if word := word_at.get(place):
            lemma = word.lemma
            synset = word.synset
        else:
            lemma = token.lower()
            synset = None if prefersNone else _mark(tagger, token)
        tagged.append((token, lemma, synset) if keepLemmas else (token, synset))
    return tagged


@forks_held_back()
def _treebank_tokens(text: str) -> list[str]:
    """As NLTK's `word_tokenize`, but with our sentences, since its own need a download."""
    from nltk.tokenize import NLTKWordTokenizer

    located = Tokens.of([text])
    cuts = []
    for start in located.starts[located.starts_sentence][1:].tolist():
        follows_quote = text[start - 1] in _OPENING_QUOTES
        cuts.append(start - 1 if follows_quote else start)

    tokenizer = NLTKWordTokenizer()
    tokens = []
    for start, end in itertools.pairwise([0, *cuts, len(text)]):
        tokens += tokenizer.tokenize(text[start:end].strip())
    return tokens


def _mark(tagger: Tagger, token: str) -> str:
    frequent = shipped().featurize.shapes.ids([token.lower()]) != [UNKNOWN]
    known = frequent or tagger.tag_span(token, 0, len(token))
    return _SKIPPED if known or not any(map(str.isalnum, token)) else _UNKNOWN
