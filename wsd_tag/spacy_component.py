"""The spaCy component "wsd". spaCy finds it through an entry point."""

import collections
from collections.abc import Iterable, Iterator

from spacy.language import Language
from spacy.tokens import Doc, Span, Token

from wsd_tag.frontend.hints import spacy_hints
from wsd_tag.tagging.parts import Part
from wsd_tag.tagging.tagger import load
from wsd_tag.tagging.words import Word

KEY = "wsd"  # of the extensions, of `Doc.spans`, and of the words in `Doc.user_data`


class Component:
    """`model` is what `wsd_tag.load` takes. With `use_tags`, earlier components help find words."""

    def __init__(self, model: str | None, use_tags: bool) -> None:
        self.tagger = load(model)
        self._use_tags = use_tags

    def __call__(self, document: Doc) -> Doc:
        [tagged] = self.pipe([document])
        return tagged

    def pipe(self, documents: Iterable[Doc], batch_size: int = 0) -> Iterator[Doc]:
        """The tagger makes batches by length, so `batch_size` has no effect."""
        waiting: collections.deque[Doc] = collections.deque()

        def texts() -> Iterator[Part]:
            for document in documents:
                waiting.append(document)
                has_hints = self._use_tags and document.has_annotation("POS")
                yield Part(document.text, 0, tuple(spacy_hints(document)) if has_hints else ())

        for words in self.tagger.tag_hinted(texts()):
            yield _annotated(waiting.popleft(), words)


@Language.factory(
    KEY,
    default_config={"model": None, "use_tags": True},
    assigns=["token._.wsd", "span._.wsd", "doc.spans"],
)
def make_component(nlp: Language, name: str, model: str | None, use_tags: bool) -> Component:
    return Component(model, use_tags)


def _annotated(document: Doc, words: list[Word]) -> Doc:
    """A token gets one sense at most. The values are plain, so that a `Doc` can be saved."""
    spans: list[Span] = []
    stored = {}
    for word in words:
        span = document.char_span(word.start, word.end, word.sense_key, alignment_mode="expand")
        if span is not None and (not spans or span.start >= spans[-1].end):
            spans.append(span)
            for token in span:
                stored[str(token.idx)] = word.values()
    document.spans[KEY] = spans
    document.user_data[KEY] = stored
    return document


def _word_of(token: Token) -> Word | None:
    values = token.doc.user_data.get(KEY, {}).get(str(token.idx))
    return Word(*values) if values else None


def _word_of_span(span: Span) -> Word | None:
    return _word_of(span[0]) if len(span) else None


Token.set_extension(KEY, getter=_word_of, force=True)
Span.set_extension(KEY, getter=_word_of_span, force=True)
