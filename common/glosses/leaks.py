"""Holds a student's test data against labelled text."""

from common.glosses.labels import PASSAGES, Labels
from common.runs.leaks import opening_words
from common.text.overlap import LiteralFilter, OverlapFilter
from wsd_tag.errors import WsdError
from wsd_tag.tokens import locate, split_sentences


def require_filtered(labels: Labels, overlap: OverlapFilter) -> None:
    """Refuses labelled text in which `LiteralFilter` let a sentence of `overlap`'s through."""
    # A record that doesn't name its filter is of text that passed through `LiteralFilter`.
    if "filter" in labels.record() or not labels.has(PASSAGES):
        return
    literal = LiteralFilter(overlap.protected)
    for shard in labels.read(PASSAGES)[: len(labels.shards)]:
        for text in shard:
            sentences = split_sentences(locate(text).tokens)
            leaks = overlap.leaks(sentences)
            if leaks and not literal.leaks(sentences):
                raise WsdError(
                    f"{labels.folder}: holds development or test text, such as "
                    f"{opening_words(leaks[0])!r}; label again in a new folder"
                )
